"""A made-up translation into capitals, so that a test depends on no translator's words."""

import gettext
import inspect
import re

from sondecast import language
from sondecast.day import wording


class _Shouting(gettext.NullTranslations):
    def gettext(self, message):
        return re.sub(r"\{\w+\}|.", lambda it: it[0] if it[0][1:] else it[0].upper(), message)

    def pgettext(self, _, message):
        return self.gettext(message)

    def ngettext(self, one, many, count):
        return self.gettext(one if count == 1 else many)


def shout(monkeypatch):
    """Every language but English is then in capitals, with its own dates and numbers."""
    english = gettext.NullTranslations()
    monkeypatch.setattr(
        language, "_translations", lambda it: english if it == "en" else _Shouting()
    )
    # This cache lasts as long as the process, so it would pass the capitals on to other tests.
    monkeypatch.setattr(wording, "_limits_text_in", inspect.unwrap(wording._limits_text_in))
