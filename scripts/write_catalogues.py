"""Bring the catalogues in ``src/sondecast/locale`` into line with the source's messages.

``make messages`` runs this. Translations are kept, and a new or changed message is left empty.
"""

import ast
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from html.parser import HTMLParser
from pathlib import Path
from typing import NamedTuple

from babel.messages import Catalog
from babel.messages.pofile import write_po

import sondecast
from sondecast.language import TRANSLATED, Language, catalogue, catalogue_path
from sondecast.soaring.scenarios import registry
from sondecast.web.languages import FOR_PAGES

SOURCE = Path(sondecast.__file__).parent
HEADER = """\
# Sondecast's messages. A language model made these translations, and no native speaker has
# checked them. To correct one, change its msgstr and keep its {names}. docs/languages.md says more.
#"""
TEXTS_TAKEN = {"tr": 1, "trParts": 1, "marked": 1, "tr_later": 1, "trn": 2, "trc": 2}
WORDED_ATTRIBUTES = ("aria-label", "alt", "placeholder", "title")
EMPTY_TAGS = {"br", "hr", "img", "input", "link", "meta"}
STRING = r'"(?:[^"\\\n]|\\.)*"'
SCRIPT_CALL = re.compile(rf"\b({'|'.join(TEXTS_TAKEN)})\(\s*(?=[\"'`])({STRING})?,?\s*({STRING})?")


class Found(NamedTuple):
    """A message in the source."""

    id: str | tuple[str, str]
    context: str | None = None
    is_for_pages: bool = True


def names_in(text: str) -> set[str]:
    return set(re.findall(r"\{(\w+)\}", text))


def source_messages() -> Catalog:
    """Return every message in the source, untranslated, in the order of the files."""
    readers = {".py": _in_python, ".js": _in_script, ".html": _in_markup}
    found = [("soaring/scenarios/recipes", _in_lessons())]
    for path in sorted(SOURCE.rglob("*")):
        if path.suffix in readers and "vendor" not in path.parts:
            name = path.relative_to(SOURCE).as_posix()
            found.append((name, readers[path.suffix](path.read_text(encoding="utf-8"))))
    template = Catalog()
    for name, messages in found:
        try:
            for it in messages:
                said = [FOR_PAGES] * it.is_for_pages
                template.add(it.id, None, [(name, None)], auto_comments=said, context=it.context)
        except ValueError as error:
            raise SystemExit(f"{name}: {error}") from error
    return template


def write_catalogue(language: Language, template: Catalog) -> None:
    known = catalogue(language)
    written = Catalog(language, header_comment=HEADER, fuzzy=False)
    # CLDR's third form, for whole millions, is never needed here, and the pages know only two.
    rule = "n > 1" if language == "fr" else "n != 1"
    written.mime_headers = [("Plural-Forms", f"nplurals=2; plural=({rule});")]
    for it in template:
        if it.id:
            old = known.get(it.id, it.context)
            new = written[it.id] = it.clone()
            # Babel takes any percent sign for one of printf's.
            new.flags = {"python-brace-format"} & it.flags
            if old and old.id == it.id:
                new.string, new.user_comments = old.string, old.user_comments
    with catalogue_path(language).open("wb") as file:
        file.write(_header(written).encode())
        write_po(file, written, width=100, omit_header=True, include_lineno=False)


def _header(written: Catalog) -> str:
    """Return the header, without the dates and names that Babel would make up."""
    kept = ("Language", "Plural-Forms", "MIME-Version", "Content-Type", "Content-Transfer-Encoding")
    lines = [f'"{name}: {value}\\n"' for name, value in written.mime_headers if name in kept]
    return "\n".join([HEADER, 'msgid ""', 'msgstr ""', *lines, "", ""])


def _message(function: str, texts: list[str], *, is_for_pages: bool) -> Found:
    if function == "trn":
        return Found((texts[0], texts[1]), None, is_for_pages)
    return Found(texts[-1], texts[0] if function == "trc" else None, is_for_pages)


def _in_python(source: str) -> Iterator[Found]:
    calls = (it for it in ast.walk(ast.parse(source)) if isinstance(it, ast.Call))
    for call in sorted(calls, key=lambda it: (it.lineno, it.col_offset)):
        if (function := getattr(call.func, "id", None)) not in TEXTS_TAKEN:
            continue
        given = call.args[: TEXTS_TAKEN[function]]
        if any(isinstance(it, ast.JoinedStr | ast.BinOp | ast.IfExp) for it in given):
            raise ValueError(f"line {call.lineno}: give {function} a plain string, and its values")
        if all(isinstance(it, ast.Constant) for it in given):
            texts, values = [it.value for it in given], {it.arg for it in call.keywords}
            differing = (names_in(" ".join(texts[function == "trc" :])) ^ values) - (
                {"count"} if function == "trn" else set()
            )
            if differing and function != "marked" and None not in values:
                raise ValueError(f"line {call.lineno}: the message and its values differ")
            yield _message(function, texts, is_for_pages=function == "marked")


def _in_script(source: str) -> Iterator[Found]:
    for call in SCRIPT_CALL.finditer(source):
        function, *texts = call.groups()[: 1 + TEXTS_TAKEN[call[1]]]
        if None in texts or source[call.end() :].startswith("+"):
            raise ValueError(f"give {function} one string in double quotes: {call[0]}")
        yield _message(function, [*map(json.loads, texts)], is_for_pages=True)


def _in_lessons() -> Iterator[Found]:
    for scenario in registry().values():
        for text in (scenario.title, " ".join(scenario.lesson.split())):
            yield Found(text, is_for_pages=False)


@dataclass
class _Element:
    is_translated: bool
    parts: list[str | None] = field(default_factory=list)
    """Its texts, and ``None`` for each child."""


class _Markup(HTMLParser):
    """Finds the messages that ``shared/language.js`` will look for."""

    def __init__(self) -> None:
        super().__init__()
        self.found: list[str] = []
        self._open = [_Element(is_translated=True)]

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        parent, attributes = self._open[-1], dict(attrs)
        is_left_out = tag in ("head", "noscript") or attributes.get("translate") == "no"
        element = _Element(parent.is_translated and not is_left_out)
        parent.parts.append(None)
        if element.is_translated:
            self.found += filter(None, map(attributes.get, WORDED_ATTRIBUTES))
        if tag not in EMPTY_TAGS:
            self._open.append(element)

    def handle_data(self, data: str) -> None:
        self._open[-1].parts.append(data)

    def handle_endtag(self, tag: str) -> None:
        element = self._open.pop()
        worded = [n for n, part in enumerate(element.parts) if part and part.strip()]
        if worded and element.is_translated:
            numbers = iter(range(1, len(element.parts)))
            parts = element.parts[worded[0] : worded[-1] + 1]
            written = "".join(it or f"{{{next(numbers)}}}" for it in parts)
            self.found.append(re.sub(r"[ \n]+", " ", written).strip(" "))


def _in_markup(source: str) -> Iterator[Found]:
    (markup := _Markup()).feed(source)
    # A dollar sign begins what the server fills in.
    return (Found(it) for it in markup.found if re.search(r"[^\W\d]{2}", it) and "$" not in it)


if __name__ == "__main__":
    messages = source_messages()
    for each in TRANSLATED:
        write_catalogue(each, messages)
