"""The sentences that say why a contact is given its mechanism."""

from collections.abc import Iterator, Sequence
from statistics import median

from sondecast.contacts.backfill import records
from sondecast.contacts.contact import Contact, Mechanism
from sondecast.language import Phrase, joined, tr_later
from sondecast.physics.path.scatter import WEAKEST_DBZ
from sondecast.physics.path.weather import WeatherLosses

COARSE_LOCATOR = tr_later(
    "A six-character locator leaves 4 km of doubt, which is enough to miss a hilltop."
)
SKY_WAVE = tr_later(
    "On this band it may have been sporadic E, back scatter or meteors, which are not known here, "
    "and the losses are extrapolated from 100 MHz."
)
FALSE_ECHOES = tr_later("A duct can make false echoes on the radar.")
HARD_LOSS = tr_later("Only very good stations bear such a loss, so something else may have helped.")
MAYBE_DUCTED = tr_later(
    "The layer may not have been just as it is given, and ducting may have lost less."
)
FRAGILE_DUCT = tr_later(
    "If the layer lay a little higher, lower or weaker, it gave next to nothing."
)

_WAYS: dict[Mechanism, Phrase] = {
    "diffraction": tr_later("diffraction"),
    "troposcatter": tr_later("troposcatter"),
    "duct": tr_later("ducting"),
    "rain-scatter": tr_later("rain scatter"),
}
_WINS: dict[Mechanism, Phrase] = {
    "diffraction": tr_later("Diffraction loses least"),
    "troposcatter": tr_later("Troposcatter loses least"),
    "duct": tr_later("Ducting loses least"),
    "rain-scatter": tr_later("Rain scatter loses least"),
}
_DECLARED: dict[str, tuple[Phrase, Mechanism]] = {
    "LOS": (tr_later("line of sight"), "line-of-sight"),
    "RS": (_WAYS["rain-scatter"], "rain-scatter"),
    "TR": (tr_later("tropospheric ducting"), "duct"),
}


def least_loss(losses_db: dict[Mechanism, float], is_close: bool) -> Phrase:
    (best, least_db), (second, second_db), *_ = losses_db.items()
    wins = tr_later(
        "{verdict}: {loss} dB, against {next_loss} dB by {way}.",
        verdict=_WINS[best],
        loss=least_db,
        next_loss=second_db,
        way=_WAYS[second],
    )
    return joined(wins, tr_later("That is too close to be sure.")) if is_close else wins


def likely_duct(source: Phrase, best_other: Mechanism, loss_db: float) -> Phrase:
    return tr_later(
        "Ducting is likely: {source} has a layer along the path, and the best other way, {way}, "
        "loses {loss} dB.",
        source=source,
        way=_WAYS[best_other],
        loss=loss_db,
    )


def too_much_loss(best: Mechanism, loss_db: float) -> Phrase:
    return tr_later(
        "Even the best way, {way}, loses {loss} dB, too much even for the best stations. Perhaps "
        "there was a duct that the model missed, an aircraft, or a better site than was assumed.",
        way=_WAYS[best],
        loss=loss_db,
    )


def of_the_log(contact: Contact, found: Mechanism) -> Iterator[Phrase]:
    if declared := _DECLARED.get(contact.declared_propagation or ""):
        way, mechanism = declared
        if mechanism == found:
            yield tr_later("The log says {way}, which agrees.", way=way)
        else:
            yield tr_later("The log says {way}, which does not agree.", way=way)


def of_the_terrain(terrain: records.StoredTerrain) -> Phrase:
    first_m, last_m = terrain.antennas_m
    if terrain.is_line_of_sight:
        return tr_later(
            "The stations see each other over {distance} km, with antennas {first} m and {last} m "
            "above the ground; the terrain takes {loss} dB.",
            distance=terrain.distance_km,
            first=first_m,
            last=last_m,
            loss=terrain.diffraction_db,
        )
    return tr_later(
        "In standard air the terrain takes {loss} dB from the direct ray, with antennas {first} m "
        "and {last} m above the ground.",
        loss=terrain.diffraction_db,
        first=first_m,
        last=last_m,
    )


def of_a_hilltop(contact: Contact, hilltop: records.StoredHilltop) -> Phrase:
    locator = contact.station_locator if hilltop.spot == "station" else contact.locator
    return tr_later(
        "The station in {locator} is taken to have stood on the square's highest point, at "
        "{place}, as the path is far worse from its centre, {height} m lower.",
        locator=locator or "",
        place=f"{hilltop.latitude},{hilltop.longitude}",
        height=hilltop.above_centre_m,
    )


def of_the_air(
    source: Phrase, columns: Sequence[records.StoredColumn], losses: WeatherLosses, is_coarse: bool
) -> Iterator[Phrase]:
    ducts = [column.duct for column in columns if column.duct]
    if layers := [duct for duct in ducts if duct.is_trapping] or ducts:
        why_not = None
        if is_coarse:
            why_not = tr_later("These levels cannot give its loss.")
        elif not losses.duct_db:
            why_not = tr_later("The layer is out of reach, too weak or too patchy to help.")
        yield joined(_of_layers(source, layers, len(columns)), why_not)
        if losses.mechanism == "duct":
            yield tr_later(
                "The wave through it loses {least} to {most} dB, as the layer is moved and "
                "weakened.",
                least=losses.loss_range_db[0],
                most=losses.loss_range_db[1],
            )
    else:
        yield tr_later("There is no duct in {source}.", source=source)
    yield tr_later(
        "Refractivity falls by {fall} N over the lowest kilometre; standard air has 40.",
        fall=median(column.lapse_n_per_km for column in columns),
    )


def _of_layers(source: Phrase, layers: list[records.StoredDuct], columns: int) -> Phrase:
    where, top_m = tr_later("in {source}", source=source), median(it.top_m for it in layers)
    if columns > 1:
        where = tr_later(
            "in {count} of {total} columns of {source}",
            count=len(layers),
            total=columns,
            source=source,
        )
    if layers[0].is_trapping:
        return tr_later(
            "There is a duct {where}, with its top about {height} m above the ground.",
            where=where,
            height=top_m,
        )
    return tr_later(
        "There is a steep layer, which may be a smeared duct, {where}, with its top about "
        "{height} m above the ground.",
        where=where,
        height=top_m,
    )


def of_rain_on_the_path(loss_db: float | None, is_measured: bool) -> Iterator[Phrase]:
    if not loss_db or loss_db < 1:
        return
    if is_measured:
        yield tr_later("The radar's rain takes {loss} dB along the direct path.", loss=loss_db)
    else:
        yield tr_later("The model's rain takes {loss} dB along the direct path.", loss=loss_db)


def of_the_radar(radar: records.RadarView, losses: WeatherLosses) -> Phrase:
    time = f"{radar.observed_at:%H:%M}"
    if scatter := losses.rain_scatter:
        echo = tr_later(
            "At {time} UTC radar shows an echo of {dbz} dBZ that both can see, {first} km from one "
            "station and {last} km from the other.",
            time=time,
            dbz=scatter.reflectivity_dbz,
            first=scatter.ranges_km[0],
            last=scatter.ranges_km[1],
        )
        toll = tr_later("Rain on the way takes {loss} dB.", loss=scatter.rain_db)
        return joined(echo, toll) if scatter.rain_db >= 1 else echo
    if radar.echo and losses.is_drowned:
        return tr_later(
            "At {time} UTC radar shows rain in reach, but on this band rain over the whole path "
            "only absorbs.",
            time=time,
        )
    if radar.echo:
        return tr_later(
            "At {time} UTC radar shows rain in reach, but it is below the horizon of one station.",
            time=time,
        )
    return tr_later(
        "At {time} UTC radar shows no echo of {dbz} dBZ that both stations can see.",
        time=time,
        dbz=WEAKEST_DBZ,
    )


def of_the_radiosonde(sonde: records.Radiosonde) -> Phrase:
    duct, time = sonde.column.duct, f"{sonde.valid_at:%H:%M}"
    if duct and duct.is_trapping:
        return tr_later(
            "The {station} radiosonde, {distance} km from the middle of the path, found a duct up "
            "to {height} m at {time} UTC.",
            station=sonde.station,
            distance=sonde.away_km,
            height=duct.top_m,
            time=time,
        )
    return tr_later(
        "The {station} radiosonde, {distance} km from the middle of the path, found no duct at "
        "{time} UTC.",
        station=sonde.station,
        distance=sonde.away_km,
        time=time,
    )
