"""Decide which way a signal most likely went, from what the other sources have found.

The losses are those of a path's forecast. The rules that choose among them are not calibrated.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple, TypeVar

import numpy as np

from sondecast.contacts.backfill import evidence, records
from sondecast.contacts.backfill.answers import Answer, basis_of
from sondecast.contacts.backfill.backlog import NOT_ASKED, NOT_TROPOSPHERIC, SKY_WAVE_POSSIBLE_KM
from sondecast.contacts.backfill.batch import Batch, Lookup
from sondecast.contacts.backfill.columns import profiles_of, summary_of
from sondecast.contacts.backfill.terrain import link_of
from sondecast.contacts.contact import (
    Confidence,
    Contact,
    FindingRow,
    FindingSource,
    Mechanism,
    phrases_of,
)
from sondecast.contacts.database import findings_of
from sondecast.contacts.positions import fewest_letters, route_of
from sondecast.feeds.archives import GFS_SINCE, HRRR_SINCE
from sondecast.language import Phrase, tr_later
from sondecast.physics.path.link import Link
from sondecast.physics.path.scatter import CELL_KM, SCATTERS_FROM_GHZ, Echoes
from sondecast.physics.path.weather import LEAST_COVERAGE, NO_DUCT, weather_losses
from sondecast.physics.radio.rain import rain_from_echo_mm_h

Kind = TypeVar("Kind", bound=records.FindingData)

HARD_LOSS_DB, GREATEST_LOSS_DB = 250, 280
"""Usual stations bear a little under the first, and the best a little under the second."""
CLOSE_DB, CLEAR_DB = 6, 12
LAYERED_SHARE = 0.75
"""Of a path's columns, that must have a layer for a duct to be suspected without its loss."""

_MODELS: tuple[FindingSource, ...] = ("hrrr", "narr", "world")
_READ_AT_ONCE = 200


class _Decision(NamedTuple):
    mechanism: Mechanism
    confidence: Confidence
    reasons: list[Phrase]
    losses_db: dict[Mechanism, float] | None = None
    loss_range_db: tuple[float, float] | None = None


class _PathProfile(NamedTuple):
    columns: list[records.StoredColumn]
    missing: int
    name: Phrase
    doubts: list[Phrase]
    source: records.PathAir | None = None

    @property
    def is_coarse(self) -> bool:
        """Whether its levels are too far apart to give a duct's loss."""
        return bool(self.source and self.source.levels == "pressure")


class _Inputs:
    def __init__(self, findings: Sequence[FindingRow]) -> None:
        self._findings = {it.source: it for it in findings}
        self.records: dict[FindingSource, records.FindingData] = {
            source: records.record_of(source, finding.data)
            for source, finding in sorted(self._findings.items())
            if finding.state == "found" and source != "mechanism"
        }

    def get(self, source: FindingSource, kind: type[Kind]) -> Kind | None:
        record = self.records.get(source)
        return record if isinstance(record, kind) else None

    def why_not(self, source: FindingSource) -> Phrase | str:
        if not (finding := self._findings.get(source)):
            return tr_later("it has not been fetched yet")
        if finding.state == "failed":
            return tr_later("the request failed, and will be made again")
        if not finding.phrases:
            return finding.detail.removeprefix(NOT_ASKED)
        detail, *_ = phrases_of(finding)
        return detail.words.get("reason", detail)  # Without the words of ``not_asked``.

    def notes_on(self, terrain: records.StoredTerrain) -> list[Phrase]:
        return phrases_of(self._findings["terrain"])[1:] or [*map(Phrase, terrain.notes)]

    @property
    def is_abroad(self) -> bool:
        """Whether the path was found to need more than HRRR."""
        return "world" in self._findings and not self._findings["world"].detail.startswith(
            NOT_ASKED
        )

    def air(self) -> _PathProfile | None:
        for source in _MODELS:
            if not (air := self.get(source, records.PathAir)):
                continue
            columns, missing = air.columns, air.columns_missing
            if len(columns) >= LEAST_COVERAGE * (len(columns) + missing):
                model, time = air.model, f"{air.valid_at:%H:%M}"
                name = tr_later("{model} at {time} UTC", model=model, time=time)
                doubt = tr_later(
                    "{model}'s pressure levels are too far apart to show most ducts.", model=model
                )
                doubts = [doubt] * (air.levels == "pressure")
                return _PathProfile(columns, missing, name, doubts, air)
        if sonde := self.radiosonde:
            station, time = sonde.station, f"{sonde.valid_at:%H:%M}"
            name = tr_later("radiosonde {station} at {time} UTC", station=station, time=time)
            doubt = tr_later(
                "One radiosonde, {distance} km away, stands for the whole path.",
                distance=sonde.away_km,
            )
            return _PathProfile([sonde.column], 0, name, [doubt])
        return None

    @property
    def radiosonde(self) -> records.Radiosonde | None:
        weather = self.get("weather", records.MeasuredWeather)
        return weather.radiosonde if weather else None

    def why_no_air(self, contact: Contact) -> Phrase | str:
        model: FindingSource = "narr" if contact.at < HRRR_SINCE else "hrrr"
        if contact.at >= GFS_SINCE and self.is_abroad:
            model = "world"
        if model in self.records:
            return tr_later("too little of it is on the grid")
        return self.why_not(model)


def explain(contact: Contact, findings: Sequence[FindingRow]) -> Answer:
    """Return a contact's likely mechanism, with the evidence."""
    inputs = _Inputs(findings)
    verdict = _decide(contact, inputs)
    reasons = verdict.reasons
    # The operator's word is a check on the rules, so it must not feed them.
    if verdict.losses_db:
        reasons += evidence.of_the_log(contact, verdict.mechanism)
    # Line of sight needs no air, and is the only way that is then listed.
    air = inputs.air() if len(verdict.losses_db or ()) > 1 else None
    model = air.source if air else None
    if model:
        reasons += [it.note for it in model.licences]
    why = records.Explanation(
        synthetic=any(record.synthetic for record in inputs.records.values()),
        mechanism=verdict.mechanism,
        confidence=verdict.confidence,
        evidence=[it.in_english() for it in reasons],
        losses_db={name: round(db, 1) for name, db in (verdict.losses_db or {}).items()},
        inputs=[*inputs.records],
        model=model.model if model else None,
        loss_range_db=verdict.loss_range_db,
    )
    return Answer(contact, "found", reasons[0], why, basis_of(findings), reasons[1:])


def prepare(batch: Batch) -> Lookup:
    """Return a lookup of each contact's mechanism. Findings are read a page at a time."""
    ids = [contact.id for contact in batch.contacts]
    pages = {number: place // _READ_AT_ONCE for place, number in enumerate(ids)}

    @lru_cache(1)
    def read(page: int) -> dict[int, list[FindingRow]]:
        with batch.archives.database.transaction() as connection:
            return findings_of(connection, ids[page * _READ_AT_ONCE : (page + 1) * _READ_AT_ONCE])

    return lambda contact: explain(contact, read(pages[contact.id])[contact.id])


def _decide(contact: Contact, inputs: _Inputs) -> _Decision:
    if way := NOT_TROPOSPHERIC.get(contact.declared_propagation or ""):
        return _unknown(tr_later("The log names another way: {way}.", way=way))
    if not (terrain := inputs.get("terrain", records.StoredTerrain)):
        why = inputs.why_not("terrain")
        return _unknown(tr_later("The path cannot be judged: {reason}.", reason=why))
    ground = evidence.of_the_terrain(terrain)
    moved = [evidence.of_a_hilltop(contact, hilltop) for hilltop in terrain.hilltops]
    is_coarse = fewest_letters(contact) <= 6 and not moved
    if terrain.is_line_of_sight:
        doubts = [*moved, *[evidence.COARSE_LOCATOR] * is_coarse, *inputs.notes_on(terrain)]
        loss_db = terrain.free_space_db + terrain.diffraction_db
        confidence: Confidence = "medium" if doubts else "high"
        return _Decision("line-of-sight", confidence, [ground, *doubts], {"line-of-sight": loss_db})
    radar, band = inputs.get("radar", records.RadarView), route_of(contact).band
    ghz = band.frequency_ghz
    air, link = inputs.air(), link_of(terrain, ghz)
    measured_mm_h = np.array(radar.on_path_mm_h) if radar and radar.on_path_mm_h else None
    losses, is_duct_best = None, False
    if air:
        summary = summary_of(air.columns, air.missing)
        profiles = profiles_of(air.columns, air.missing, terrain.distance_km)
        losses = weather_losses(link, summary, _echoes(radar, link), measured_mm_h, profiles)
        if losses and air.is_coarse:
            # Such levels miss ducts rather than invent them, so one may be named, but not measured.
            is_duct_best, losses = losses.mechanism == "duct", replace(losses, ducted_db=NO_DUCT)
    if not (air and losses):
        lack = tr_later(
            "The path is beyond the horizon, and there is no profile of its air: {reason}.",
            reason=inputs.why_no_air(contact),
        )
        return _unknown(lack, ground, *moved)

    # A ray that only the hour's bending lets through is not one that the stations always have.
    losses_db: dict[Mechanism, float] = {
        "diffraction" if name == "line-of-sight" else name: loss_db
        for name, loss_db in losses.by_mechanism_db.items()
    }
    (best, least_db), (_, second_db), *_ = losses_db.items()
    facts = [ground, *evidence.of_the_air(air.name, air.columns, losses, air.is_coarse)]
    facts += evidence.of_rain_on_the_path(losses.rain_db, measured_mm_h is not None)
    doubts = [*[evidence.SKY_WAVE] * band.has_sky_waves, *moved, *air.doubts]
    if ghz >= SCATTERS_FROM_GHZ and radar:
        place = 0 if best == "rain-scatter" else len(facts)
        facts.insert(place, evidence.of_the_radar(radar, losses))
    elif ghz >= SCATTERS_FROM_GHZ:
        why = inputs.why_not("radar")
        doubts.append(
            tr_later("Without radar, rain scatter cannot be ruled out: {reason}.", reason=why)
        )
    if best == "rain-scatter" and losses.duct_db:
        doubts.append(evidence.FALSE_ECHOES)
    if is_coarse and best in ("diffraction", "troposcatter"):
        doubts.append(evidence.COARSE_LOCATOR)
    if sonde := inputs.radiosonde:
        facts.append(evidence.of_the_radiosonde(sonde))
    hopeful_db, gloomy_db = losses.loss_range_db
    spread = (round(hopeful_db, 1), round(gloomy_db, 1)) if losses.duct_db else None
    is_layered = sum(bool(it.duct) for it in air.columns) >= LAYERED_SHARE * len(air.columns)
    may_be_ducted = best != "duct" and (
        (is_layered and air.is_coarse) or hopeful_db < least_db - CLOSE_DB
    )
    # Even a model's own levels weaken a duct, so a layer is the guess where nothing else works.
    is_unexplained = best != "duct" and least_db > HARD_LOSS_DB
    if is_duct_best or (is_unexplained and (may_be_ducted or is_layered)):
        ducted = evidence.likely_duct(air.name, best, least_db)
        return _Decision("duct", "low", [ducted, *facts, *doubts], losses_db, spread)
    if least_db > GREATEST_LOSS_DB:
        too_much = evidence.too_much_loss(best, least_db)
        return _Decision("unknown", "low", [too_much, *facts, *doubts], losses_db, spread)
    lead_db = second_db - least_db
    wins = evidence.least_loss(losses_db, lead_db < CLOSE_DB)
    if is_hard := least_db > HARD_LOSS_DB:
        doubts.append(evidence.HARD_LOSS)
    if may_be_ducted:
        doubts.append(evidence.MAYBE_DUCTED)
    if is_fragile := best == "duct" and gloomy_db > second_db - CLOSE_DB:
        doubts.append(evidence.FRAGILE_DUCT)
    is_weak = is_hard or is_fragile or may_be_ducted or lead_db < CLOSE_DB or len(air.columns) == 1
    is_weak |= band.has_sky_waves and terrain.distance_km > SKY_WAVE_POSSIBLE_KM
    confidence = "low" if is_weak else "medium" if doubts or lead_db < CLEAR_DB else "high"
    return _Decision(best, confidence, [wins, *facts, *doubts], losses_db, spread)


def _unknown(*reasons: Phrase) -> _Decision:
    return _Decision("unknown", "low", [*reasons])


def _echoes(radar: records.RadarView | None, link: Link) -> Echoes:
    """Return the radar's echoes. A model's are not used, as it seldom has a storm in place."""
    echoes = [radar.echo, *radar.nearest_echoes] if radar and radar.echo else []
    rows = [
        (it.from_station_km, it.from_other_km, it.reflectivity_dbz, it.rain_db) for it in echoes
    ]
    first_km, last_km, dbz, rain_db = np.array(rows, float).reshape(-1, 4).T
    # An echo that was stored without its legs' rain pays for its own cell.
    own_db = CELL_KM * link.rain_db_per_km(rain_from_echo_mm_h(dbz))
    return Echoes((first_km, last_km), dbz, np.where(np.isnan(rain_db), own_db, rain_db))
