"""The air along paths that HRRR does not have: from the operator's own map, or else from GFS.

DWD keeps no archive, so its models explain only contacts whose hour is still on the map.
"""

from collections.abc import Callable

import numpy as np

from sondecast.contacts.backfill.answers import Answer
from sondecast.contacts.backfill.backlog import not_asked
from sondecast.contacts.backfill.batch import Batch, Lookup
from sondecast.contacts.backfill.columns import APART_KM, ScoredAir, air_along, answer_of, source_of
from sondecast.contacts.backfill.records import PathAir
from sondecast.contacts.contact import Contact
from sondecast.contacts.positions import Route, route_of
from sondecast.contract.maps import licences_of
from sondecast.errors import SondecastError
from sondecast.feeds.archives import HRRR_ARCHIVE
from sondecast.language import Phrase, tr_later
from sondecast.maps.store import MapStore
from sondecast.physics.path.weather import LEAST_COVERAGE
from sondecast.radio.map_kind import PROPAGATION
from sondecast.radio.reading import sample_hours


def prepare(batch: Batch) -> Lookup:
    """Read the map for the contacts of three hours, download GFS for the rest, and look them up."""
    abroad = [contact for contact in batch.contacts if source_of(route_of(contact)) == "world"]
    from_map = _map_reader(batch) if abroad else lambda _: None
    mapped = {contact.id: from_map(contact) for contact in abroad}
    left = [route_of(contact) for contact in abroad if not mapped[contact.id]]
    archived: Callable[[Route], PathAir] | SondecastError
    try:
        archived = air_along(left, batch.archives.client, batch.source, batch.moment)
    except SondecastError as error:
        archived = error  # It costs only the contacts that need it.

    def look_up(contact: Contact) -> Answer:
        if contact.id not in mapped:
            why = tr_later("{model} has the path", model=HRRR_ARCHIVE.label)
            return Answer(contact, "nothing", not_asked(why))
        if air := mapped[contact.id]:
            return answer_of(contact, air, tr_later("{model}, from the map", model=air.model))
        if isinstance(archived, SondecastError):
            raise archived
        air = archived(route_of(contact))
        return answer_of(contact, air, Phrase(air.model))

    return look_up


def _map_reader(batch: Batch) -> Callable[[Contact], PathAir | None]:
    """Return a function that gives a contact's air, if the map has it on a model's own levels."""
    store = MapStore(PROPAGATION, batch.archives.config.output)
    manifest = store.manifest()

    def read(contact: Contact) -> PathAir | None:
        hour, (circle, band) = manifest and manifest.current(contact.at), route_of(contact)
        if not hour or batch.archives.is_made_up not in (None, hour.synthetic):
            return None
        lats, lons = circle.spaced(APART_KM)
        for sample in sample_hours(store, [hour], lats, lons, contact.at, lambda *_: None):
            native = [number for number, it in enumerate(hour.layers) if it.levels == "native"]
            air, steps_km = ScoredAir(sample.summary), circle.steps_km(APART_KM).tolist()
            points = np.flatnonzero(np.isin(sample.sources, native)).tolist()
            columns = [it for point in points if (it := air.at(point, band, steps_km[point]))]
            if len(columns) >= LEAST_COVERAGE * len(lats):
                used = [layer for layer, _ in sample.shares() if layer.levels == "native"]
                models = store.kind.listed_models(used)
                return PathAir(
                    synthetic=hour.synthetic,
                    model=" + ".join(model.label for model in models),
                    levels="native",
                    valid_at=used[0].step_at or used[0].valid_at,
                    reference_time=used[0].reference_time,
                    columns=columns,
                    columns_missing=len(lats) - len(columns),
                    licences=licences_of(models),
                )
        return None

    return read
