"""Text from a file, made fit to show."""

import unicodedata

# These reorder whatever text follows them.
_DIRECTION_OVERRIDES = {*map(chr, range(0x202A, 0x202F)), *map(chr, range(0x2066, 0x206A))}


def printable(text: str) -> str:
    """One line of text, without the characters that XML forbids or that command a terminal."""
    kept = (
        " " if unicodedata.category(letter) in ("Cc", "Cs") or letter in "\ufffe\uffff" else letter
        for letter in text
        if letter not in _DIRECTION_OVERRIDES
    )
    return " ".join("".join(kept).split())
