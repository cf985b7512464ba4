"""The README and the pages under docs/, taken apart."""

import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import click

from sondecast.cli import sondecast

ROOT = Path(__file__).parents[2]
README = ROOT / "README.md"
PAGES = [README, *sorted((ROOT / "docs").rglob("*.md"))]

_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$|(?<=\n\n)((?: {4,}[^\n]*\n)+)", re.M | re.S)
# A lower-case word or a path, which formulas and samples of data do not begin with.
_COMMAND = re.compile(r"(?:[A-Z_]+=\S+ )*[a-z.][\w./-]*(?: (?!=)|$)")


class Example(NamedTuple):
    text: str
    is_python: bool = False


def prose(page: Path) -> str:
    return _BLOCK.sub("", page.read_text())


def block(name: str, language: str, start: str = "") -> str:
    """Return a page's first block in that language that begins with ``start``."""
    blocks = _BLOCK.findall((ROOT / "docs" / name).read_text())
    return next(body for kind, body, _ in blocks if kind == language and body.startswith(start))


def examples(page: Path) -> Iterator[Example]:
    """In the page's order, with a line of several commands split into them."""
    for language, fenced, indented in _BLOCK.findall(page.read_text()):
        if language == "python":
            yield Example(fenced, is_python=True)
            continue
        for line in re.sub(r"\\\n\s*", "", fenced or indented).splitlines():
            line = re.sub(r"\s+# .*", "", line).strip()
            is_shell = language in ("sh", "bash") or (indented and _COMMAND.match(line))
            if line and (is_shell or line.startswith(("sondecast ", "windgram "))):
                yield from map(Example, re.split(r" && |; ", line))


def command_of(words: list[str]) -> click.Command:
    """The command that the words after ``sondecast`` name."""
    command = sondecast
    for word in words:
        if not isinstance(command, click.Group) or not re.fullmatch(r"[a-z][a-z-]*", word):
            break
        command = command.get_command(click.Context(command), word)
        assert command, f"there is no command `sondecast {shlex.join(words)}`"
    return command


def flags_of(command: click.Command, deep: bool = False) -> set[str]:
    flags = {"--help", *(name for it in command.params for name in it.opts + it.secondary_opts)}
    if deep and isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            flags |= flags_of(command.get_command(context, name), deep)
    return flags
