"""The stations' equipment and noise, as a path's document lists them."""

from collections.abc import Iterator
from typing import TypedDict

from sondecast.language import listed, marked, tr
from sondecast.physics.path.budget import LinkBudget
from sondecast.radio.paths.document import PathBudget
from sondecast.radio.paths.stations import Stations

_NOISE_IN = {
    "city": marked("{level} dB in city surroundings"),
    "residential": marked("{level} dB in residential surroundings"),
    "rural": marked("{level} dB in rural surroundings"),
    "quiet": marked("{level} dB in quiet surroundings"),
}


class ListedEquipment(TypedDict):
    gain_dbi: float
    power_w: float
    feed_loss_db: float
    noise_figure_db: float
    sky_noise_db: float
    surroundings: str | None
    is_own: bool


def listed_equipment(stations: Stations, side: int) -> ListedEquipment:
    end = stations.budget.ends[side]
    return ListedEquipment(
        gain_dbi=end.gain_dbi,
        power_w=end.power_w,
        feed_loss_db=end.feed_loss_db,
        noise_figure_db=end.noise_figure_db,
        sky_noise_db=round(end.sky_noise_db, 1) + 0.0,
        surroundings=stations.surroundings[side],
        is_own=stations.own_side == side % 2,
    )


def listed_budget(budget: LinkBudget) -> PathBudget:
    there_db, back_db = budget.greatest_losses_db
    sender, hearer = budget.ends if there_db <= back_db else budget.ends[::-1]
    return PathBudget(
        power_w=sender.power_w,
        noise_figure_db=hearer.noise_figure_db,
        mode=budget.mode,
        greatest_loss_db=round(budget.greatest_loss_db, 1),
        greatest_losses_db=(round(there_db, 1), round(back_db, 1)),
    )


def noise_notes(stations: Stations) -> Iterator[str]:
    """Yield how much noise was assumed from the surroundings, where it is enough to matter."""
    ends = zip(stations.budget.ends, stations.surroundings, strict=True)
    assumed = {kind: end.sky_noise_db for end, kind in ends if kind and end.sky_noise_db >= 1}
    if assumed:
        levels = listed([tr(_NOISE_IN[kind], level=f"{db:.0f}") for kind, db in assumed.items()])
        yield tr(
            "The margin counts noise from the galaxy and from machines: {levels}.", levels=levels
        )
