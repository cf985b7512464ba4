"""An export is written from drafts, and must say what a server words for each visitor."""

import json
import re
from datetime import datetime, timedelta
from itertools import product

import pytest
from msgspec.json import encode

from sondecast.config import Config, Web
from sondecast.day.launch import CRAFTS
from sondecast.language import speaking
from sondecast.soaring.scenarios import profile_bytes, registry
from sondecast.web.backend import Backend
from sondecast.web.soaring import board, export
from sondecast.web.soaring.documents import Choices
from sondecast.web.soaring.launch import DayAtLaunch
from sondecast.web.soaring.snapshot import current_snapshot
from tests.findings.support import publish

LANGUAGES = ("en", "de", "fr", "it", "es")
# Each value of each choice, and each pair of units and clock, without all 60 variants.
VARIANTS = [
    (*pair, [*CRAFTS][n % 3], LANGUAGES[n % 5])
    for n, pair in enumerate([*product(("metric", "imperial"), ("local", "utc"))] * 2)
]
PAIRS = [*zip([*registry()], [*registry()][1:] + [*registry()][:1], strict=True)]
DAYS = [
    pytest.param(it, marks=pytest.mark.exhaustive if n % 4 else (), id=it[0])
    for n, it in enumerate(PAIRS)
]


@pytest.fixture(params=DAYS)
def day(request, tmp_path, monkeypatch):
    """Two teaching days as two models at one launch, with measured sunshine under their charts."""
    profiles = [json.loads(profile_bytes(registry()[id])) for id in request.param]
    place = profiles[0]["site"] | {"id": "hill"}
    for profile, model in zip(profiles, ("gfs", "hrdps-west"), strict=True):
        profile |= {"model": model, "site": place}
    publish(tmp_path / "data", *profiles)
    first, noon = (profiles[0]["hours"][n]["validAt"] for n in (0, 5))
    measured = {
        "schemaVersion": 1,
        "model": "goes18-dsr",
        "observed": dict.fromkeys(("firstObservedAt", "lastObservedAt", "generatedAt"), noon),
        "site": {key: place[key] for key in ("id", "name", "latitude", "longitude")},
        "observations": [{"observedAt": noon, "downwardShortwaveWm2": 640, "quality": 1}],
    }
    (tmp_path / "data/goes18-dsr/sites").mkdir(parents=True)
    (tmp_path / "data/goes18-dsr/manifest.json").write_text("{}")
    (tmp_path / "data/goes18-dsr/sites/hill.json").write_text(json.dumps(measured))
    position = f"{place['latitude']},{place['longitude']}"
    launches = f'name,slug,lat,lon,height (m),wind\n"A ""B"" & C",hill,{position},1100,S-W'
    (tmp_path / "launches.csv").write_text(launches)
    now = datetime.fromisoformat(first) + timedelta(hours=1)
    config = Config(sites=str(tmp_path / "launches.csv"), web=Web(export_days=1))
    backend = Backend(config, str(tmp_path / "data"), now=lambda: now)
    monkeypatch.setattr(export, "lesson_svg", lambda *_: b"<svg/>")
    return dict(export.export_soaring(backend)), current_snapshot(backend), now


def joined(bundle, units, clock, craft, language):
    bundle = json.loads(bundle)
    index = bundle["languages"].index(language)
    pieces = (bundle["pieces"][n] for n in bundle["crafts"][craft * (craft != "paraglider")])
    text = "".join(it if isinstance(it, str) else it[index] for it in pieces)
    text = re.sub("\x91(.*?)\x92(.*?)\x93", r"\2" if clock == "utc" else r"\1", text)
    return re.sub("\x94(.*?)\x95(.*?)\x96", r"\2" if units == "imperial" else r"\1", text)


def with_instants(document):
    """Pages put a document's instants on the reader's clock themselves."""
    as_number = lambda it: str(datetime.fromisoformat(it[1]).timestamp())  # noqa: E731
    return json.loads(re.sub(r'"([\d-]{10}T[\d:+Z-]+)"', as_number, document))


def under_the_heading(chart):
    """Return the blocks, with their places measured from the first, and the words for the blind."""
    chart = chart.encode("ascii", "xmlcharrefreplace").decode().strip()
    head, *rest = re.split(r'<g transform="translate\(0 ([\d.]+)\)">', chart)
    places = [round(float(it) - float(rest[0]), 1) for it in rest[::2]]
    return re.search("<title>.*</desc>", head)[0], places, rest[1::2]


def test_every_exported_variant_is_what_the_server_answers(day):
    files, snapshot, now = day
    forecasts = snapshot.forecasts("hill")
    today = forecasts.days[0]
    for variant in VARIANTS:
        units, clock, craft, language = variant
        others = (("imperial", units), ("utc", clock), ("hang-glider", craft), ("sailplane", craft))
        suffix = "".join(f".{it}" for it, chosen in others if it == chosen)
        suffix += f".{language}" * (language != "en")
        with speaking(language):
            at = DayAtLaunch(snapshot, forecasts, today, Choices(units, clock, craft=craft), now)
            document, chart = encode(at.document()), at.windgram(at.profile("auto"), 400)
            rows = board.board_json(snapshot, today, at.choices, now)
        assert b"measured-sun" in chart
        assert files[f"charts/hill/auto/today{suffix}.svg"] == chart
        assert files[f"api/board/{today}{suffix}.json"] == rows
        found = joined(files[f"api/launches/hill/{today}.bundle.json"], *variant)
        assert with_instants(found) == with_instants(document.decode())
        stem = (
            f"charts/hill/{at.profile('auto').model}/{today}{'.imperial' * (units == 'imperial')}"
        )
        found = joined(files[f"{stem}.bundle.json"], *variant)
        assert under_the_heading(found) == under_the_heading(chart.decode())

    for (units, unit_name), (clock, clock_name) in product(
        (("metric", ""), ("imperial", ".imperial")), (("local", ""), ("utc", ".utc"))
    ):
        # The first release had these names.
        at, name = (
            DayAtLaunch(snapshot, forecasts, today, Choices(units, clock), now),
            f"{today}{unit_name}{clock_name}",
        )
        assert files[f"api/launches/hill/{name}.json"] == encode(at.document())
        assert files[f"charts/hill/gfs/{name}.svg"] == at.windgram(at.profile("gfs"), 400)
    at = DayAtLaunch(snapshot, forecasts, today, Choices(), now)
    assert files[f"api/runs/hill/gfs/{today}.json"] == encode(at.earlier_runs("gfs"))
    whole = (content for name, content in files.items() if ".bundle." not in name)
    assert not any(re.search("[\x80-\x9f]", it.decode()) for it in whole)


def test_a_strangers_text_cannot_pass_for_a_drafts_marks(tmp_path, monkeypatch):
    # Windows' quotes and euro sign become these characters when they are read as Latin-1.
    garbled = "\x800\x81 \x91Hill\x92 of\x93 \x94the\x95 club\x96"
    profile = json.loads(profile_bytes(next(iter(registry().values()))))
    profile["site"] |= {"id": "hill", "name": garbled, "timeZone": garbled}
    profile |= {"model": "gfs", "semantics": {"credit": garbled}}
    publish(tmp_path, profile)
    now = datetime.fromisoformat(profile["hours"][1]["validAt"])
    backend = Backend(Config(web=Web(export_days=1)), str(tmp_path), now=lambda: now)
    monkeypatch.setattr(export, "lesson_svg", lambda *_: b"<svg/>")
    files = {name: it.decode() for name, it in export.export_soaring(backend)}
    for name in "charts/hill/auto/today.de.svg", f"api/board/{now.date()}.utc.json":
        assert "0 Hill of the club" in files[name]
    whole = (content for name, content in files.items() if ".bundle." not in name)
    assert {found for it in whole for found in re.findall(".{,20}[\x80-\x9f]", it)} == set()
