import tzfpy

from sondecast.clock import zone_at


def test_a_place_in_a_gap_between_zones_takes_the_one_beside_it_or_else_the_seas(monkeypatch):
    real = tzfpy.get_tz
    monkeypatch.setattr(tzfpy, "get_tz", lambda *at: "" if at == (8.2, 46.5) else real(*at))
    assert zone_at(46.5, 8.2) == "Europe/Zurich"
    monkeypatch.setattr(tzfpy, "get_tz", lambda *at: "")
    assert zone_at(30, -45) == real(-45, 30) == "Etc/GMT+3"
