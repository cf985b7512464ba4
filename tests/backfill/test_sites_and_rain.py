"""Where a contact's stations are taken to have stood, and what its rain is charged."""

from datetime import UTC, datetime

import msgspec
import numpy as np
import pytest

from sondecast.contacts.backfill.columns import ScoredAir
from sondecast.contacts.backfill.mechanism import explain
from sondecast.contacts.backfill.radar import Frame, view_of
from sondecast.contacts.backfill.records import PathAir, StoredTerrain
from sondecast.contacts.contact import Contact, FindingRow
from sondecast.contacts.positions import route_of, set_ends
from sondecast.observed.radar import RadarMosaic, WorldFile
from sondecast.physics.radio import Air
from sondecast.sites.locators import parse_place
from tests.paths.support import PLAIN, WHITE_MOUNTAINS, put_tile
from tests.reference import needs_reference_data

AT = datetime(2024, 8, 17, 12, tzinfo=UTC)
BOTH = ("144", "Q1VHF"), ("47G", "Q1EHF")


@needs_reference_data
def test_a_contact_is_explained_from_the_centre_or_the_summit_whichever_makes_it_possible(club):
    club.settings.write_text(f"[paths]\nterrain = ['{WHITE_MOUNTAINS}']\n")
    record = "<CALL:5>{}<QSO_DATE:8>20240817<TIME_ON:4>1200<BAND:3>3cm<STATION_CALLSIGN:5>Q1AAA"
    record += "<MY_GRIDSQUARE:6>FN44ig<GRIDSQUARE:10>{}{}<EOR>\n"
    logged = [
        ("Q1TOP", "FN44bn26uw", ""),
        ("Q1MID", "FN44jg39aa", ""),
        ("Q1LOW", "FN44bn26uw", "<MY_ALTITUDE:4>1620"),
    ]
    (club.folder / "log.adi").write_text("".join(record.format(*each) for each in logged))
    club.command("import", club.folder / "log.adi")
    club.enrich("terrain")
    assert club.labels() == {"Q1TOP": "line-of-sight", "Q1MID": "line-of-sight", "Q1LOW": None}
    moved = {call: club.record(call, "terrain").hilltops for call, *_ in logged}
    assert (len(moved["Q1TOP"]), moved["Q1MID"], moved["Q1LOW"]) == (1, [], [])
    why = club.record("Q1TOP", "mechanism")
    assert why.confidence == "medium"
    assert "FN44ig is taken to have stood on the square's highest point" in why.evidence[1]


def test_a_hilltop_that_sees_nothing_is_used_only_if_the_centre_loses_too_much(club):
    def ground_m(lats, lons):
        """A pit round the centre of JN36ft, and a ridge further east."""
        pit_m = 400 * (np.hypot(lats - 46.8125, lons - 6.4583) < 0.015)
        return 900 - pit_m + 150 * (abs(lons - 6.7) < 0.01) + 100 * (abs(lons - 6.9) < 0.01)

    tile = put_tile(club.folder / "tiles", 46, 6, ground_m)
    club.settings.write_text(f"[paths]\nterrain = ['{tile}']\n")
    club.log(*(f"{band} CW 2024-08-17 1200 Q1AAA JN36FT {call} JN36LT99" for band, call in BOTH))
    club.enrich("terrain")
    assert [len(club.record(call, "terrain").hilltops) for _, call in BOTH] == [0, 1]


def judged(band, dbz, is_stored_with_legs=True):
    """Of 64 km along the equator's plain, under a mosaic of 0.02° cells that is 2° square."""
    contact = Contact(at_s=int(AT.timestamp()), band=band, call="Q1A")
    set_ends(contact, parse_place("0,0.712"), parse_place("0,1.288"))
    route = route_of(contact)
    indexes = np.where(dbz > 0, 2 * (dbz + 32.5), 0).astype(np.uint8)
    mosaic = RadarMosaic(indexes, WorldFile(1, 0, 0.02))
    radar = view_of(route, Frame(AT, mosaic, mosaic.echoes(30), False))
    air = Air.from_dew_point(*np.array(PLAIN, float).T[..., np.newaxis])
    column = ScoredAir.of(air, np.array([100.0]), np.zeros(1)).at(0, route.band, 0)
    records = {
        "radar": radar,
        "hrrr": PathAir(
            model="HRRR",
            levels="native",
            valid_at=AT,
            reference_time=AT,
            columns=[column] * 4,
            columns_missing=0,
        ),
        "terrain": StoredTerrain(
            ground_m=[100] * 65,
            distance_km=route.circle.length_km,
            sea_fraction=0,
            antennas_m=(10, 10),
            is_line_of_sight=False,
            diffraction_db=90,
            free_space_db=150,
        ),
    }
    data = {source: msgspec.to_builtins(record) for source, record in records.items()}
    if not is_stored_with_legs:
        for echo in (data["radar"]["echo"], *data["radar"]["nearestEchoes"]):
            del echo["rainDb"]
    findings = [
        FindingRow(contact_id=1, source=source, state="found", detail="", at_s=0, data=each)
        for source, each in data.items()
    ]
    return radar, explain(contact, findings).record


def storm(core_dbz, edge_dbz):
    """22 km north of the path's middle, with a core 11 km across and an edge of one cell."""
    dbz = np.zeros((101, 101))
    dbz[37:44, 47:54], dbz[38:43, 48:53] = edge_dbz, core_dbz
    return dbz


def test_rain_everywhere_explains_no_millimetre_contact():
    _, why = judged("75G", np.full((101, 101), 45.0))
    assert why.mechanism == "unknown"
    assert "rain-scatter" not in why.losses_db
    assert any("The radar's rain takes" in line for line in why.evidence)


def test_each_leg_pays_for_the_radars_rain_under_it():
    # 40 dBZ is 11.53 mm/h, which by P.838's table takes 0.1425 × 11.53^1.0101 dB a km at 24 GHz.
    radar, _ = judged("24G", np.full((101, 101), 40.0))
    legs_km = radar.echo.from_station_km + radar.echo.from_other_km
    assert radar.echo.rain_db == pytest.approx(1.684 * legs_km, rel=0.03)


def test_a_storm_beside_the_path_carries_10_ghz_by_its_core_and_47_by_its_edge():
    (low, low_why), (high, _) = (judged(band, storm(50, 33)) for band in ("10G", "47G"))
    assert (low_why.mechanism, low.echo.reflectivity_dbz) == ("rain-scatter", 50)
    assert high.echo.reflectivity_dbz == 33


def test_an_echo_that_was_stored_without_its_legs_pays_for_its_own_cell():
    _, why = judged("75G", storm(50, 50), is_stored_with_legs=False)
    assert why.mechanism != "rain-scatter"
