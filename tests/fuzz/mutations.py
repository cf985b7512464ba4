"""Small changes to sound inputs, of the kinds that find faults in parsers."""

import re

_EDGE_OCTETS = (0, 1, 2, 7, 8, 0x1F, 0x20, 0x21, 0x40, 0x7F, 0x80, 0xFE, 0xFF)
_EDGE_WORDS = [
    *("0", "-0", "-1", "1e999", "nan", "inf", "90", "180", "360", "60", "24", "9999", "00000000"),
    *".,;:<>\"'\\/-+%",
    *("", " ", "\t", "\r", "\n", "\0", "\ufeff", "²", "٣", "İ", "ß", "\u2028", "°", "−", "🪂"),
    *("9" * 400, "9" * 5000, "a" * 3000, "1," * 500, '"' * 101, "<" * 500, "[" * 2000),
]
_WORD = re.compile(rb"[A-Za-z]+|[0-9]+(?:\.[0-9]+)?|.", re.DOTALL)


def overwritten(dice, data, start, end):
    """The same length, so that the framing stays sound and the change is reached."""
    changed = bytearray(data)
    for _ in range(dice.choice((1, 1, 1, 2, 3, 8))):
        at = dice.randrange(start, end)
        width = min(dice.choice((1, 1, 1, 2, 4)), end - at)
        number = int.from_bytes(changed[at : at + width])
        number = dice.choice(
            (
                number ^ 1 << dice.randrange(8 * width),
                number + dice.randint(-9, 9),
                dice.getrandbits(8 * width),
                int.from_bytes(bytes([dice.choice(_EDGE_OCTETS)]) * width),
                dice.choice(_EDGE_OCTETS),
            )
        )
        changed[at : at + width] = (number % 256**width).to_bytes(width)
    return bytes(changed)


def retyped(dice, data, others):
    for _ in range(dice.choice((1, 1, 2, 3, 6))):
        at = dice.randrange(len(data) + 1)
        word = _WORD.match(data, at)
        end = word.end() if word else at
        donor = dice.choice(others)
        cut = dice.randrange(len(donor))
        data = dice.choice(
            (
                *[data[:at] + dice.choice(_EDGE_WORDS).encode() + data[end:]] * 4,
                data[:at] + dice.choice(_EDGE_WORDS).encode() + data[at:],
                data[:at] + str(dice.randrange(10 ** dice.randint(1, 9))).encode() + data[end:],
                data[:at] + donor[cut : cut + dice.choice((3, 20, 200))] + data[end:],
                data[:at] + data[at + dice.choice((1, 5, 60)) :],
                data[:at] + data[at : at + dice.choice((1, 5, 60))] * 20 + data[at:],
                data[:at] + dice.randbytes(dice.randint(1, 3)) + data[end:],
                data[:at],
            )
        )
    return data
