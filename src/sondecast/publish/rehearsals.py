"""Keeping made-up weather and real weather out of each other's tree."""

import logging
from pathlib import Path

from sondecast.contract.history import index_path
from sondecast.contract.observation import ObservationDocument
from sondecast.publish.archive import Archive
from sondecast.publish.published import MixingError, is_marked, mixing
from sondecast.publish.tree import Tree
from sondecast.storage.files import write_atomically

log = logging.getLogger(__name__)


def admit(tree: Tree, model: str, is_synthetic: bool) -> None:
    """Real weather clears a rehearsal away. Made-up weather raises where there is real."""
    held = tree.synthetic_by_model()
    if is_synthetic:
        if reason := mixing(tree, held, model, is_synthetic):
            raise MixingError(reason)
    elif any(held.values()):
        with tree.changing():
            # Another build may have done it meanwhile.
            rehearsed = [name for name, mark in tree.synthetic_by_model().items() if mark]
            for name in rehearsed:
                _discard(tree, name)
        tree.index_runs()
        if rehearsed:
            log.warning("%s: real weather replaces the made-up %s", tree, ", ".join(rehearsed))


def _discard(tree: Tree, model: str) -> None:
    """The manifest goes after the history, so that the next build finishes what is cut short."""
    for archive in (tree.root / model).glob("history/*/*.jsonl.gz"):
        _keep_only_real(tree, model, archive)
    tree.manifest_path(model).unlink()
    for document in (tree.root / model).glob("sites/*.json"):
        if is_marked(document.read_bytes()):
            document.unlink()


def _keep_only_real(tree: Tree, model: str, path: Path) -> None:
    """History may hold real runs from before the rehearsal.

    An archived measurement has no mark, so only those of a marked document's period are known.
    """
    name = path.relative_to(tree.root).as_posix()
    measured = tree.site_document(model, path.parent.name, ObservationDocument)
    since = measured.observed.first_observed_at if measured and measured.synthetic else None
    archive = Archive.of(name, tree.read(name), tree.read(index_path(name)))
    real = archive.without(
        lambda member, lines: (
            any(map(is_marked, lines))
            or bool(since and member.first_observed_at and member.first_observed_at >= since)
        )
    )
    # An index that outlived its archive would vouch for the wrong bytes.
    (tree.root / index_path(name)).unlink(missing_ok=True)
    if real.members:
        write_atomically(path, real.content())
        write_atomically(tree.root / index_path(name), real.index())
    else:
        path.unlink()
