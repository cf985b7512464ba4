"""Alerts of good hours. ``flown()`` is the day of 71 km that ``test_distance`` works on paper."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from sondecast.alerts.check import check_alerts
from sondecast.config.file import load_config
from tests.alerts.conftest import SECRET, THURSDAY
from tests.findings.support import day, flown
from tests.shouting import shout

RAINED_OFF = flown(precipitationMmHr=1)


def at(slug, source, name=None):
    return source | {"site": source["site"] | {"id": slug, "name": name or slug.title()}}


def test_a_good_day_is_told_once_with_its_hours_figures_hazards_age_and_link(club):
    club.watch(head='web.address = "https://club.example/wx"')
    club.forecast(flown(windGustMps=5, extra={16: {"precipitationMmHr": 1}}))
    (message,) = club.check()
    assert message["title"] == "Sondecast. On: Saturday, Hill"
    assert message["message"].splitlines() == [
        "On: Saturday 18 July",
        "Hill: 11:00–15:00, thermals of 2.0 m/s to 2,400 m, wind up to W 11 km/h, "
        "gusts to 18 km/h, XC of about 59 km out and back. Rain 16:00.",
        "https://club.example/wx/launch/?launch=hill&day=2026-07-18&craft=paraglider",
        "",
        "From gfs, run 16 Jul 00:00 UTC, 6 h old.",
        "It is only a forecast, and will change. Look again before you go.",
    ]
    assert club.check() == []
    club.forecast(flown(thermal=3))
    assert club.check(after_hours=6) == []
    assert club.said == "Nothing is new.\n"


def test_a_day_is_called_off_once_and_then_never_mentioned_again(club):
    titles = []
    for source in (flown(), RAINED_OFF, RAINED_OFF, flown(), RAINED_OFF):
        club.forecast(source)
        titles += [it["title"] for it in club.check(after_hours=6)]
    assert titles == ["Sondecast. On: Saturday, Hill", "Sondecast. Called off: Saturday, Hill"]
    assert "Hill: No good hours. Rain throughout" in club.receiver.messages[1]["message"]


def test_a_day_that_wavers_about_the_bar_stays_on_until_most_of_it_is_gone(club):
    club.watch({"least_distance": "60 km"})
    counts = []
    for hours in ((11, 14), (11, 16), (11, 14), (11, 16), (11, 12)):
        club.forecast(flown(hours=hours))
        counts.append(len(club.check(after_hours=3)))
    assert counts == [0, 1, 0, 0, 1]


@pytest.mark.parametrize("later", [day(last=10), flown(first=15)], ids=["too short", "too late"])
def test_neither_a_run_that_cannot_see_the_day_nor_its_passing_calls_it_off(club, later):
    club.forecast(flown())
    club.check()
    club.forecast(later)
    assert club.check() == []
    club.now = THURSDAY.replace(day=18, hour=13)
    club.forecast(later)
    assert club.check() == club.check(after_hours=3) == []


def test_other_good_hours_do_not_make_up_for_those_that_were_promised(club):
    club.forecast(flown(hours=(10, 12)))
    club.check()
    club.forecast(flown(hours=(14, 17)))
    (message,) = club.check()
    assert message["message"].startswith("Called off: Saturday 18 July\nHill: Now only 14:00–17:00")


@pytest.mark.parametrize(("local_hour", "count"), [(13, 1), (16, 0)])
def test_a_good_morning_does_not_hide_that_the_rest_of_the_day_is_lost(club, local_hour, count):
    club.forecast(flown())
    club.check()
    club.now = THURSDAY.replace(day=18, hour=local_hour - 2)
    club.forecast(flown(extra={hour: {"precipitationMmHr": 1} for hour in (14, 15, 16)}))
    assert len(club.check()) == count


def test_a_service_with_little_room_never_gets_the_good_news_without_the_hazards(club, monkeypatch):
    monkeypatch.setattr("apprise.plugins.custom_json.NotifyJSON.body_maxlen", 160)
    club.forecast(flown(extra={16: {"precipitationMmHr": 1}}))
    (message,) = club.check()
    assert message["message"].startswith("Hours and hazards: http://127.0.0.1:8000/launch/?launch=")


@pytest.mark.parametrize("wrong", [{"to": "$UNSET"}, {"quiet_hours": "x"}, {"to": "nonsense://x"}])
@pytest.mark.parametrize("flags", [[], ["--test"]])
def test_a_mistake_in_one_table_silences_no_other(club, wrong, flags):
    club.watch(wrong, {})
    club.forecast(flown())
    assert "[[alerts]] 1" in club.run("alerts", *flags or ["--now", str(THURSDAY)], exits=1)
    assert len(club.receiver.messages) == 1


def test_a_monitor_needs_no_secret_to_ask_for_the_status(club):
    club.watch({"to": "$ONLY_THE_SERVICE_HAS_THIS"})
    club.forecast(flown())
    assert "cannot be checked" not in club.run("status")


def test_a_coming_day_waits_for_a_run_that_covers_all_of_it(club):
    club.forecast(flown(hours=(11, 13), last=13))
    assert club.check() == []
    club.forecast(flown())
    assert len(club.check()) == 1


def test_hours_that_are_over_are_no_news(club):
    club.now = THURSDAY.replace(hour=15)
    club.forecast(flown(), days_ahead=0)
    assert club.check() == []


def test_stale_and_made_up_forecasts_neither_promise_nor_call_off(club):
    made_up = {"semantics": {"synthetic": True}}
    club.forecast(flown() | made_up)
    assert club.check() == []
    club.forecast(flown())
    assert club.check(after_hours=24) == []
    club.forecast(flown())
    assert len(club.check()) == 1
    club.forecast(RAINED_OFF | made_up)
    assert club.check() == []
    club.forecast(RAINED_OFF)
    assert club.check(after_hours=24) == []


def test_a_receiver_that_was_down_gets_it_late_and_the_status_says_so_meanwhile(club):
    club.forecast(flown())
    club.receiver.status = 500
    assert club.check(exits=1) == []
    assert "[[alerts]] 1 (json): the service did not take the message" in club.said
    (alert,) = json.loads(club.run("status", "--json"))["alerts"][-1:]
    assert "a message was not delivered" in alert
    club.receiver.status = 200
    assert len(club.check(after_hours=1)) == 1
    assert "delivered" not in club.run("status", "--json")
    assert not any(SECRET.encode() in it.read_bytes() for it in (club.folder / "state").iterdir())


@pytest.mark.parametrize(
    ("rule", "names"),
    [
        ({}, "Hill, Dale"),
        ({"launches": ["DALE"]}, "Dale"),
        ({"least_distance": "40 mi"}, "Hill"),
        ({"least_hours": 3}, "Hill"),
        ({"weekdays": ["Sun", "friday"]}, None),
        ({"weekdays": ["weekend"]}, "Hill, Dale"),
        ({"days": 2}, None),
        ({"craft": "sailplane"}, "Hill, Gale and 1 more"),
    ],
)
def test_a_rule_narrows_what_is_told(club, rule, names):
    club.watch(rule)
    club.forecast(flown(), at("dale", flown(hours=(12, 13))), at("gale", flown(wind_mps=8)))
    titles = [it["title"] for it in club.check()]
    assert titles == ([f"Sondecast. On: Saturday, {names}"] if names else [])


def test_news_waits_for_the_end_of_the_quiet_hours_on_the_launchs_clock(club):
    club.watch({"quiet_hours": "22 – 8.30"})
    club.forecast(flown())
    assert club.check() == []
    assert len(club.check(after_hours=0.5)) == 1


def test_an_address_gets_one_message_for_all_its_rules_and_a_bad_rule_costs_only_itself(club):
    other = {"to": [f"{club.receiver.address}/other", "nonsense://x"], "launches": ["dale"]}
    club.watch({"launches": ["hill"]}, {}, {"launches": ["hil"]}, other)
    club.forecast(flown(), at("dale", flown(hours=(12, 13))))
    assert [it["title"][25:] for it in club.check(exits=1)] == ["Hill, Dale", "Dale"]
    assert "[[alerts]] 3: there is no launch 'hil'; did you mean hill?" in club.said
    assert "does not take the address of [[alerts]] 4 (nonsense)" in club.said


def test_a_long_list_makes_a_short_message_and_no_second_one(club):
    club.forecast(*(at(f"hill-{n}", flown()) for n in range(30)))
    (message,) = club.check()
    assert len(message["message"]) < 2000
    assert "and 14 more" in message["message"]
    assert club.check() == []


def test_names_stay_text_in_html_and_call_nobody(club):
    club.watch({"to": f"{club.receiver.address}?format=html"})
    club.forecast(at("hill", flown(), "<b>@everyone</b>\r\nBcc: x"))
    (message,) = club.check()
    assert "&lt;b&gt;@\u200beveryone&lt;/b&gt;" in message["message"]
    assert "\n" not in message["title"]


def test_a_dry_run_shows_the_message_and_leaves_no_trace(club):
    club.forecast(flown())
    assert club.check("--dry-run") == []
    assert "On: Saturday 18 July" in club.said
    assert not list(club.folder.glob("state/alerts*"))
    assert len(club.check()) == 1


def test_checks_at_the_same_time_send_one_message(club):
    club.forecast(flown())
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: check_alerts(load_config(), THURSDAY), range(4)))
    assert len(club.receiver.messages) == 1


def test_an_address_can_stay_out_of_the_file_and_be_tested(club, monkeypatch):
    club.watch({"to": "$CLUB_CHAT"})
    assert "CLUB_CHAT, which is not set" in club.run("alerts", exits=1)
    monkeypatch.setenv("CLUB_CHAT", club.receiver.address)
    assert club.run("alerts", "--test") == "Sent a test to [[alerts]] 1 (json).\n"
    assert len(club.receiver.messages) == 1


@pytest.mark.parametrize(
    ("rule", "advice"),
    [
        ({"to": SECRET}, "not an Apprise address"),
        ({"weekday": ["sat"]}, "did you mean weekdays?"),
        ({"weekdays": ["s"]}, "is not a weekday"),
        ({"least_distance": 50}, "with its unit"),
        ({"least_distance": "50"}, 'like "50 km"'),
        ({"quiet_hours": "night"}, 'like "22:00-07:00"'),
        ({"band": "2m", "launches": ["hill"]}, "a table of its own"),
        ({"band": "2m", "least_margin_db": 3}, "least_score"),
    ],
)
def test_a_mistake_in_a_rule_says_what_to_write(club, rule, advice):
    club.watch(rule)
    assert advice in club.run("alerts", exits=1)


def test_without_the_extra_it_says_how_to_get_it(club, monkeypatch):
    monkeypatch.setitem(sys.modules, "apprise", None)
    assert "sondecast[alerts]" in club.run("alerts", exits=1)


def test_a_rule_has_its_language_and_to_change_it_sends_nothing_again(club, monkeypatch):
    shout(monkeypatch)
    club.watch({"language": "de"})
    club.forecast(flown())
    assert club.check("--dry-run") == []
    printed, (message,) = club.said, club.check()
    assert message["title"] == "Sondecast. ON: Samstag, Hill"
    assert message["message"].startswith(
        "ON: Samstag, 18. Juli\nHill: 11:00–16:00, THERMALS OF 2,0 m/s"
    )
    assert "&craft=paraglider&lang=de\n" in message["message"]
    assert message["message"] in printed
    club.watch({"language": "fr"})
    assert club.check() == []
    club.forecast(RAINED_OFF)
    assert [it["title"] for it in club.check()] == ["Sondecast. CALLED OFF: samedi, Hill"]


def test_an_address_with_rules_in_two_languages_hears_of_each_day_once(club, monkeypatch):
    shout(monkeypatch)
    club.watch({"language": "it", "launches": ["dale"]}, {})
    club.forecast(flown(), at("dale", flown()))
    titles = [it["title"] for it in club.check()]
    assert titles == ["Sondecast. ON: sabato, Dale", "Sondecast. On: Saturday, Hill"]
    assert club.check() == []
