"""Find the weather near a contact's path: airport reports, a radiosonde and the reanalysis."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import datetime
from functools import cache, partial

import numpy as np

from sondecast.clock import HOUR
from sondecast.contacts.backfill import records
from sondecast.contacts.backfill.answers import Answer
from sondecast.contacts.backfill.batch import Batch, Lookup, NothingError
from sondecast.contacts.backfill.columns import ScoredAir
from sondecast.contacts.contact import Contact
from sondecast.contacts.positions import Spot, route_of, spots_of
from sondecast.contract.maps import json_number
from sondecast.errors import InputError
from sondecast.feeds.archives import IEMRE_BOUNDS
from sondecast.language import Phrase, tr_later
from sondecast.observed.iem import AirportReport, reanalysis_cell
from sondecast.observed.soundings.sounding import Ascent, checked_sounding
from sondecast.physics.radio import Air
from sondecast.sphere import Position, distance_km

FARTHEST_AIRPORT_KM, FARTHEST_RADIOSONDE_KM = 100, 400
# Most stations launch at 00 and 12 UTC, but some have moved a launch to 18, and any may add one.
_BETWEEN_LAUNCHES_H = 6
# An hour's difference counts as this much distance: about what the air travels in it.
_KM_FOR_AN_HOUR = 40


class _Nearness:
    def __init__(self, places: Mapping[str, Position]) -> None:
        self._names = [*places]
        self._lats, self._lons = np.reshape([*places.values()], (-1, 2)).T

    def within(self, place: Position, farthest_km: float) -> list[tuple[str, float]]:
        """Return the name and distance in km of each place in reach, nearest first."""
        away_km = distance_km(place, self._lats, self._lons)
        near = sorted(np.flatnonzero(away_km <= farthest_km), key=lambda number: away_km[number])
        return [(self._names[number], round(float(away_km[number]), 1)) for number in near]


class Airports:
    def __init__(self, reports: Iterable[AirportReport]) -> None:
        self._reports: dict[str, list[AirportReport]] = defaultdict(list)
        for report in reports:
            if not np.isnan(report.temperature_c):
                self._reports[report.station].append(report)
        places = {name: (it[0].latitude, it[0].longitude) for name, it in self._reports.items()}
        self._nearness = _Nearness(places)

    def near(self, spot: Spot, place: Position, at: datetime) -> records.SurfaceReport | None:
        """Return the nearest report. One with no dew point gives way to a farther one with it."""
        choices = [
            (report, away_km)
            for name, away_km in self._nearness.within(place, FARTHEST_AIRPORT_KM)
            for report in sorted(self._reports[name], key=lambda it: abs(it.observed_at - at))
        ]
        if not choices:
            return None
        report, away_km = min(choices, key=lambda pair: bool(np.isnan(pair[0].dew_point_c)))
        measured = report.elevation_m, report.pressure_hpa, report.temperature_c, report.dew_point_c
        return records.SurfaceReport(
            spot=spot,
            station=report.station,
            away_km=away_km,
            elevation_m=json_number(report.elevation_m),
            observed_at=report.observed_at,
            temperature_c=round(report.temperature_c, 1),
            dew_point_c=json_number(report.dew_point_c),
            pressure_hpa=json_number(report.pressure_hpa),
            refractivity_n=json_number(
                float(Air.from_dew_point(*np.array(measured)).refractivity_n)
            ),
            wind_mps=json_number(report.wind_mps),
            wind_from_deg=json_number(report.wind_from_deg) if report.wind_mps else None,
            weather=report.weather,
        )


class Balloons:
    def __init__(
        self, ascents: Iterable[Ascent], sites: Mapping[str, Position], launched_at: datetime
    ) -> None:
        self._ascents = {ascent.station: ascent for ascent in ascents if ascent.station in sites}
        self._nearness = _Nearness({name: sites[name] for name in self._ascents})
        self._launched_at, self._columns = launched_at, cache(self._read)

    def near(self, contact: Contact) -> records.Radiosonde | None:
        """Return the nearest ascent that reached a kilometre up with its sensors working."""
        circle, band = route_of(contact)
        middle = spots_of(contact)["middle"]
        for name, away_km in self._nearness.within(middle, FARTHEST_RADIOSONDE_KM):
            columns = self._columns(name)
            if column := columns and columns.at(0, band, circle.length_km / 2):
                at = self._launched_at
                return records.Radiosonde(station=name, away_km=away_km, valid_at=at, column=column)
        return None

    def _read(self, name: str) -> ScoredAir | None:
        try:
            sounding = checked_sounding(self._ascents[name])
        except InputError:
            return None
        return ScoredAir.of(sounding.air, np.array([sounding.ground_m]))


def prepare(batch: Batch) -> Lookup:
    """Fetch an hour's airport reports and the launches around it, and return their lookup."""
    at, iem = batch.moment, batch.iem
    table = iem.airport_reports(at - HOUR, at + HOUR)
    hours = (at + n * HOUR for n in range(-_BETWEEN_LAUNCHES_H, _BETWEEN_LAUNCHES_H + 1))
    launches = {hour: iem.ascents(hour) for hour in hours if hour.hour % _BETWEEN_LAUNCHES_H == 0}
    sites = iem.radiosonde_stations() if any(it.content for it in launches.values()) else {}
    airports = Airports(table.content)
    balloons = [Balloons(reply.content, sites, hour) for hour, reply in launches.items()]

    def look_up(contact: Contact) -> Answer:
        spots = spots_of(contact).items()
        reports = [it for spot, place in spots if (it := airports.near(spot, place, contact.at))]
        sonde = min(
            filter(None, (each.near(contact) for each in balloons)),
            key=lambda it: it.away_km + _KM_FOR_AN_HOUR * abs(it.valid_at - contact.at) / HOUR,
            default=None,
        )
        detail = _detail(reports, sonde)
        if not (reports or sonde):
            raise NothingError(detail)
        synthetic = table.synthetic or any(reply.synthetic for reply in launches.values())
        record = records.MeasuredWeather(synthetic=synthetic, reports=reports, radiosonde=sonde)
        return Answer(contact, "found", detail, record)

    return look_up


def _detail(reports: list[records.SurfaceReport], sonde: records.Radiosonde | None) -> Phrase:
    airports = tr_later("no report within {distance} km", distance=FARTHEST_AIRPORT_KM)
    if names := ", ".join(dict.fromkeys(report.station for report in reports)):
        airports = tr_later("reports from {stations}", stations=names)
    balloon = tr_later("no radiosonde within {distance} km", distance=FARTHEST_RADIOSONDE_KM)
    if sonde:
        name, hour = sonde.station, f"{sonde.valid_at:%H}"
        balloon = tr_later("the {station} radiosonde of {hour} UTC", station=name, hour=hour)
    return tr_later("{first}; {second}", first=airports, second=balloon)


def reanalysis_cells(contact: Contact) -> dict[Spot, Position]:
    """Return the cells of those of a path's ends and middle that the reanalysis has."""
    west, south, east, north = IEMRE_BOUNDS
    return {
        spot: reanalysis_cell(place)
        for spot, place in spots_of(contact).items()
        if south <= place[0] <= north and west <= place[1] <= east
    }


def prepare_reanalysis(batch: Batch) -> Lookup:
    """Return a lookup of IEM's hourly reanalysis at the ends and the middle of a path."""
    at = batch.moment
    day_in = cache(partial(batch.iem.reanalysis, at))

    def look_up(contact: Contact) -> Answer:
        days = {spot: day_in(cell) for spot, cell in reanalysis_cells(contact).items()}
        spots = [
            records.Analysis(
                spot=spot, **{name: json_number(it) for name, it in hour._asdict().items()}
            )
            for spot, day in days.items()
            if (hour := day.content.get(at))
        ]
        if not spots:
            raise NothingError(tr_later("the reanalysis does not cover this place and hour"))
        synthetic = any(day.synthetic for day in days.values())
        detail = tr_later(
            "{count} of the path's 3 places at {time} UTC", count=len(spots), time=f"{at:%H:%M}"
        )
        record = records.Reanalysis(synthetic=synthetic, valid_at=at, spots=spots)
        return Answer(contact, "found", detail, record)

    return look_up
