"""Write the manual's pages of commands and settings from the code. ``make docs`` runs this."""

import ast
import inspect
import re
import textwrap
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any, get_args, get_origin

import click
import msgspec

from sondecast import config
from sondecast.cli import sondecast
from sondecast.config.file import toml_value

FOLDER = Path(__file__).parents[1] / "docs" / "reference"
# An option that this many commands share is described once, as are this many that two share.
SHARED_FROM = 3

COMMANDS_HEAD = """\
<!-- Written by `make docs` from each command's help. -->
# Commands

`sondecast COMMAND --help` says more, and shows examples. See also the
[exit statuses](output-formats.md#exit-statuses).
"""
SETTINGS_HEAD = """\
<!-- Written by `make docs` from the types in sondecast.config. -->
# Settings

Commands read `sondecast.toml` from the working directory, or the file that `--config` names. Save
it as UTF-8. Every key is optional, and is shown here with its default, if it has one. Paths are
relative to the file. An option on the command line wins over its key.
"""


def pages() -> dict[Path, str]:
    """Return the text of each generated page, by its path."""
    return {
        FOLDER / "commands.md": "\n".join([COMMANDS_HEAD, *_command_sections()]),
        FOLDER / "settings.md": "\n".join([SETTINGS_HEAD, *_table_sections(config.Config, "")]),
    }


def _command_sections() -> Iterator[str]:
    commands = dict(_commands_under(sondecast))
    options = {name: list(_options(command)) for name, command in commands.items()}
    shared: dict[str, str] = {}
    counts = Counter(option for each in options.values() for option in each)
    for (usage, text), count in counts.most_common():
        if count >= SHARED_FROM:
            shared.setdefault(usage, text)
    yield "## Shared options\n"
    yield "".join(_item(*option) for option in sorted(shared.items()))
    described_in: dict[tuple[str, str], str] = {}
    for name, command in commands.items():
        arguments = command.collect_usage_pieces(click.Context(command))[1:]
        yield f"## `{' '.join([name, *arguments])}`\n"
        about = _summary(command, arguments)
        own = [(usage, text) for usage, text in options[name] if shared.get(usage) != text]
        if common := [it for it in options[name] if it not in own]:
            about += f" Shared options: {_flags(common)}."
        repeats = Counter(described_in[it] for it in own if it in described_in)
        for other in (it for it, count in repeats.items() if count >= SHARED_FROM):
            alike = [it for it in own if described_in.get(it) == other]
            about += f" As in `{other}`: {_flags(alike)}."
            own = [it for it in own if it not in alike]
        described_in = dict.fromkeys(own, name) | described_in
        yield _wrapped(about)
        if own:
            yield "".join(_item(*option) for option in own)


def _flags(options: list[tuple[str, str]]) -> str:
    return ", ".join(f"`{usage.split()[0].rstrip(',')}`" for usage, _ in options)


def _commands_under(group: click.Group, prefix: str = "") -> Iterator[tuple[str, click.Command]]:
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        if isinstance(command, click.Group):
            yield from _commands_under(command, f"{prefix}{name} ")
        elif command:
            yield prefix + name, command


def _summary(command: click.Command, arguments: list[str]) -> str:
    """Return the help's first paragraph, and later sentences that explain its arguments."""
    text = re.split(r"\x08\s*Examples?\b", command.help or "")[0].replace("\x08", "")
    first, _, rest = inspect.cleandoc(text).partition("\n\n")
    usage = " ".join([*arguments, *(getattr(it, "metavar", None) or "" for it in command.params)])
    names = set(re.findall(r"[A-Z_]+", usage))
    sentences = re.split(r"(?<=\.)\s+", rest)
    return " ".join([first, *(it for it in sentences if names & {*re.findall(r"[A-Z_]+", it)})])


def _options(command: click.Command) -> Iterator[tuple[str, str]]:
    """Yield each option's usage and help, without Click's notation for ranges."""
    for option in command.params:
        record = option.get_help_record(click.Context(command))
        if isinstance(option, click.Option) and record:
            usage, text = record
            text = re.sub(r"; [-\d.<=]*x[<>=\d.]+|\[[-\d.<=]*x[<>=\d.]+\]", "", text)
            text = re.sub(r"\[default: (.*)\]", r"Default: \1.", text)
            yield usage, text.replace("[required]", "Required.").strip()


def _table_sections(table: type[config.Table], name: str) -> Iterator[str]:
    descriptions, items, inner_tables = _key_descriptions(table), [], []
    for field in msgspec.structs.fields(table):
        is_by_slug = get_origin(field.type) is dict
        kind = get_args(field.type)[1] if is_by_slug else field.type
        if kind == tuple[config.AlertSettings, ...]:
            inner_tables.append((config.AlertSettings, f"[{field.name}]"))
            continue
        if kind in config.Table.__subclasses__():
            key = ".BAND" if kind is config.StationBand else ".SLUG"
            inner_tables.append((kind, f"{name}.{field.name}".lstrip(".") + key * is_by_slug))
            continue
        has_default = field.default not in (None, (), msgspec.NODEFAULT)
        usage = f"{field.name} = {toml_value(field.default)}" if has_default else field.name
        items.append(_item(usage, descriptions[field.name] + _choices(field.type)))
    if name:
        yield f"## `[{name}]`\n"
    yield _wrapped(inspect.getdoc(table) or "")
    yield "".join(items)
    for inner in inner_tables:
        yield from _table_sections(*inner)


def _key_descriptions(table: type) -> dict[str, str]:
    """Return the docstring under each key, which only the source has."""
    definition: Any = ast.parse(inspect.getsource(table)).body[0]
    return {
        ast.unparse(key.target): ast.literal_eval(following.value)
        for key, following in pairwise(definition.body)
        if isinstance(key, ast.AnnAssign) and isinstance(following, ast.Expr)
    }


def _choices(kind: Any) -> str:
    info = msgspec.inspect.type_info(kind)
    values = getattr(getattr(info, "item_type", info), "values", ())
    return f" Choose from {', '.join(f'`{value}`' for value in values)}." if values else ""


def _item(usage: str, text: str) -> str:
    return _wrapped(f"- `{usage}`{': ' * bool(text)}{text}", indent="  ")


def _wrapped(text: str, indent: str = "") -> str:
    text = " ".join(text.replace("``", "`").split())
    options: dict[str, Any] = {"break_on_hyphens": False, "break_long_words": False}
    return textwrap.fill(text, 110, subsequent_indent=indent, **options) + "\n"


if __name__ == "__main__":
    for path, page in pages().items():
        path.write_text(page, encoding="utf-8")
