"""Made-up findings, in the types that backfill stores."""

import math

import msgspec

from sondecast.contacts.backfill import records
from sondecast.contacts.database import CONTACTS, FINDINGS, LOGBOOK


def explain(database, contact, mechanism, confidence="medium"):
    """With something from every source: found, nothing, or a failure."""
    evidence = [f"The {mechanism} way loses least.", "A <b>made-up</b> second reason."]
    why = records.Explanation(
        synthetic=True,
        mechanism=mechanism,
        confidence=confidence,
        evidence=evidence,
        losses_db={"diffraction": 301.0, "troposcatter": 228.4} | {mechanism: 204.2},
        inputs=["hrrr", "terrain"],
    )
    answers = {
        "hrrr": ("found", _air(contact), "9 columns"),
        "narr": ("nothing", None, "not asked: the archive ends before 2014-10-03"),
        "weather": ("found", _weather(contact), "2 reports and a radiosonde"),
        "iemre": ("failed", None, "HTTP 503"),
        "radar": ("found", _radar(contact), "45 dBZ in reach of both"),
        "terrain": ("found", _terrain(contact), "beyond the horizon"),
        "mechanism": ("found", why, evidence[0]),
    }
    rows = [
        {"source": source, "state": state, "data": msgspec.to_builtins(data), "detail": detail}
        for source, (state, data, detail) in answers.items()
    ]
    with database.writing() as connection:
        connection.execute(LOGBOOK.update().values(is_rehearsal=True))
        connection.execute(FINDINGS.insert().values(contact_id=contact.id, at_s=0), rows)
        labelled = CONTACTS.update().values(mechanism=mechanism, confidence=confidence)
        connection.execute(labelled.filter_by(id=contact.id))


def _column(distance_km, has_duct):
    duct = records.StoredDuct(base_m=150, top_m=400, strength_m_units=20, is_trapping=True)
    return records.StoredColumn(
        distance_km=distance_km,
        ground_m=200,
        height_m=[210, 500, 600, 1200, 3200],
        m_units=[380, 414, 394 if has_duct else 426, 470, 710],
        pressure_hpa=990,
        temperature_c=22,
        vapour_hpa=20,
        sea_level_n=350,
        lapse_n_per_km=66,
        rain_mm_h=0,
        duct=duct if has_duct else None,
        duct_weight=float(has_duct),
        score=80,
    )


def _air(contact):
    return records.PathAir(
        model="HRRR",
        levels="native",
        valid_at=contact.at,
        reference_time=contact.at,
        columns=[_column(contact.distance_km * n / 8, n < 7) for n in range(9)],
        columns_missing=0,
    )


def _weather(contact):
    report = records.SurfaceReport(
        spot="station",
        station="QQQ",
        away_km=12,
        elevation_m=180,
        observed_at=contact.at,
        temperature_c=25,
        dew_point_c=21,
        pressure_hpa=992,
        refractivity_n=362,
        wind_mps=3,
        wind_from_deg=180,
        weather="-TSRA",
    )
    absent = dict.fromkeys(("dew_point_c", "refractivity_n", "wind_mps", "weather"))
    sonde = records.Radiosonde(
        station="QQS", away_km=85, valid_at=contact.at, column=_column(0, True)
    )
    reports = [report, msgspec.structs.replace(report, spot="other", **absent)]
    return records.MeasuredWeather(reports=reports, radiosonde=sonde)


def _radar(contact):
    echo = records.Echo(
        latitude=(contact.latitude + contact.station_latitude) / 2 + 0.2,
        longitude=(contact.longitude + contact.station_longitude) / 2 + 0.6,
        reflectivity_dbz=45,
        from_station_km=120,
        from_other_km=140,
    )
    return records.RadarView(
        observed_at=contact.at, has_common_volume=True, echo=echo, on_path_dbz=None
    )


def _terrain(contact):
    return records.StoredTerrain(
        ground_m=[round(300 + 120 * math.sin(n / 7) + 60 * math.sin(n / 2)) for n in range(101)],
        distance_km=contact.distance_km,
        sea_fraction=0,
        antennas_m=(10, 10),
        is_line_of_sight=False,
        diffraction_db=140,
        free_space_db=161,
    )
