"""What a column's heading, or a property's name, says that it holds."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache

from sondecast.errors import InputError
from sondecast.sites.values import METRES_IN, MPS_IN
from sondecast.text import fold, printable, quoted

# Folded, without spaces or filler. Where a file has two for one role, those before a | win.
_SPELLINGS = {
    "name": "name nom nombre nome naam navn namn nazwa nazev title titel название"
    " | site launch takeoff startplatz start deco decollage despegue decollo startowisko"
    " | waypoint spot hill fluggebiet gelande bezeichnung label | place ort lieu lugar",
    "code": "code kurzel codigo codice shortname | id ident",
    "description": "desc description beschreibung descripcion descrizione opis | cmt",
    "slug": "slug",
    "style": "style | type typ tipo kind category | sym",
    "time_zone": "timezone tz zeitzone fuseauhoraire zonahoraria fusoorario",
    "latitude": "latitude lat breite breitengrad latitud latitudine breedtegraad szerokosc"
    " широта lattitude | y",
    "longitude": "longitude lon long lng lange laenge langengrad laengengrad longitud longitudine"
    " lengtegraad dlugosc долгота longtitude | x",
    "latitude_minutes": "latmin latminutes latitudemin latitudeminutes",
    "latitude_seconds": "latsec latseconds latitudesec latitudeseconds",
    "latitude_hemisphere": "ns latns lathem lathemisphere latitudehemisphere latdir latituderef",
    "longitude_minutes": "lonmin longmin lonminutes longitudemin longitudeminutes",
    "longitude_seconds": "lonsec longsec lonseconds longitudesec longitudeseconds",
    "longitude_hemisphere": "ew we lonew lonhem lonhemisphere longitudehemisphere londir longdir"
    " longituderef",
    "position": "latlon latlong latlng latitudelongitude lonlat longlat lnglat longitudelatitude"
    " | coordinates coordinate coords koordinaten coordonnees coordenadas gps wkt geometry"
    " | position | location",
    "height": "elevation elev ele hohe hoehe starthohe hoogte quota wysokosc высота"
    " | altitude alt altitud altitudine | height altura",
    "wind_sectors": "winddirection winddirections winddir winddirs windsector windsectors"
    " windrichtung windrichtungen startrichtung startrichtungen directionvent direccionviento"
    " | direction directions dir sectors orientation orientations orientacion esposizione"
    " ausrichtung richtung | windfrom winddirfrom winddirectionfrom dirfrom directionfrom"
    " | wind winds vent vents viento vento | aspect facing faces",
    "wind_to": "windto winddirto winddirectionto dirto directionto",
    "max_wind": "maxwind windmax windlimit maxwindspeed windspeedmax windspeedlimit maxspeed"
    " ventmax vientomax ventomax maxwindgeschwindigkeit | windspeed",
    "max_wind_aloft": "maxwindaloft windaloftmax windaloftlimit maxaloft maxupperwind maxhohenwind"
    " maxhoehenwind hohenwindmax hoehenwindmax | windaloft hohenwind hoehenwind",
    "max_gust": "maxgust maxgusts gustmax gustlimit maxwindgust maxgustspeed maxboen boenmax"
    " rafalemax rafalesmax rachamax | gust gusts boen rafales rachas raffiche",
}
_ROLES = {
    word: (role, rank)
    for role, spellings in _SPELLINGS.items()
    for rank, words in enumerate(spellings.split("|"))
    for word in words.split()
}
_FILLER = re.compile(
    r"site|launch|takeoff|waypoint|wpt|startplatz|point|gps|wgs|84|decimal|dezimal|deg|degrees?|"
    r"grad|dd|dms|ddm|in|en|of|du|de|del|a?msl|asl|above|sea|level|nn|geogra\w+|best|ideal|iana"
)
_O_MEANS = {"richtung": "e", "vent": "w", "viento": "w", "orientacion": "w", "esposizione": "w"}
_LONGEST_HEADING = 80


@dataclass(frozen=True)
class Heading:
    text: str
    role: str
    rank: int = 0
    hint: str = ""
    """What values may leave unsaid: a unit, a hemisphere, the meaning of O, or ``lon`` first."""


@lru_cache(maxsize=1024)
def read_heading(text: str) -> Heading | None:
    if len(text) > _LONGEST_HEADING:
        return None
    text = printable(text)
    plain = fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text))
    plain = re.sub(r"\b(km|m)[/ _]?(h|s)\b", r"\1\2", plain.replace("_", " "))
    plain = re.sub(r"maxim\w+", "max", plain.replace("take-off", "takeoff"))
    words = re.findall(r"[^\W_]+", plain)
    hints = [word for word in words if word in METRES_IN or word in MPS_IN]
    if len(words) == 2 or (len(words) > 2 and words[-2] in ("deg", "degrees")):
        hints += re.findall(r"\b(?:n|s|e|w|north|south|east|west)$", words[-1])
    unbracketed = re.findall(r"[^\W_]+", re.sub(r"[(\[].*", "", plain))
    for reading in (words, unbracketed):
        kept = [word for word in reading if word not in hints]
        bare = [word for word in kept if not _FILLER.fullmatch(word)]
        for key in map("".join, (reading, kept, bare, kept[:1] if not bare else ())):
            if key in _ROLES:
                return _heading(text, key, hints[0] if hints else "", words)
    return None


def _heading(text: str, key: str, hint: str, words: list[str]) -> Heading | None:
    role, rank = _ROLES[key]
    if {"agl", "lz", "landing"} & set(words) or ("min" in words and hint in MPS_IN):
        return None
    if role == "name" and hint in METRES_IN:
        role, rank = "height", 3  # "Takeoff (m)"
    elif role == "wind_sectors" and hint in MPS_IN:
        role, rank = "max_wind", 2
    elif role == "wind_sectors":
        hint = next((letter for word, letter in _O_MEANS.items() if word in key), "")
    elif role == "position":
        first = re.search("lat|lon|lng", "".join(words))
        hint = "lon" if first and first[0] != "lat" else ""
    elif role in ("latitude", "longitude"):
        hint = hint[:1]
    elif key == "ele":
        hint = hint or "m"  # As GPX and OpenStreetMap define it.
    return Heading(text, role, rank, hint)


def read_headings(texts: Iterable[str]) -> dict[int, Heading]:
    """Return the best column for each role, by its index. Equally good ones all stay."""
    found = {at: heading for at, text in enumerate(texts) if (heading := read_heading(text))}
    if {"latitude", "longitude"} <= {heading.role for heading in found.values()}:
        # Beside coordinates, "Location" can only be what the place is called.
        for at, heading in found.items():
            if fold(heading.text) == "location":
                found[at] = replace(heading, role="name", rank=9)
    best: dict[str, int] = {}
    for heading in found.values():
        best[heading.role] = min(heading.rank, best.get(heading.role, heading.rank))
    return {at: heading for at, heading in found.items() if heading.rank == best[heading.role]}


def refuse_two_positions(headings: Iterable[Heading]) -> None:
    """Two columns that both claim to be the latitude leave no way to tell which is the launch's."""
    seen: dict[str, Heading] = {}
    for heading in headings:
        if heading.role in seen and heading.role in ("latitude", "longitude", "position"):
            raise InputError(
                f"both {quoted(seen[heading.role].text)} and {quoted(heading.text)} "
                f"could be the {heading.role}; rename or remove one"
            )
        seen[heading.role] = heading
