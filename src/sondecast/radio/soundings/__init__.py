"""Radiosonde files, and what each ascent says about the bands."""

from sondecast.radio.soundings.assessment import Assessment, assess
from sondecast.radio.soundings.files import read_soundings
from sondecast.radio.soundings.sounding import Sounding

__all__ = ["Assessment", "Sounding", "assess", "read_soundings"]
