import json

import numpy as np
import pytest
import zarr
from zarr.codecs import BloscCodec

from sondecast.maps.reading import Shard
from sondecast.storage import open_storage

VALUES = np.arange(3 * 25 * 41, dtype=np.int16).reshape(3, 25, 41) - 2000


@pytest.fixture
def metadata(tmp_path):
    """Of an array that Zarr wrote, whose last chunks hang over its edges."""
    zarr.create_array(
        tmp_path / "maps/a",
        data=VALUES,
        chunks=(3, 9, 11),
        shards=(3, 27, 44),
        compressors=BloscCodec(),
        fill_value=7,
        chunk_key_encoding={"name": "default", "separator": "."},
    )
    return json.loads((tmp_path / "maps/a/zarr.json").read_text())


def test_every_cell_of_every_chunk_is_what_zarr_wrote(tmp_path, metadata):
    shard = Shard(open_storage(tmp_path, "maps"), "a", metadata)
    assert np.array_equal(shard.whole(), VALUES.reshape(3, -1))
    found = shard.at(np.arange(-1, 25 * 41))
    assert (found[:, 0] == 7).all()
    assert (found[:, 1:] == VALUES.reshape(3, -1)).all()


def test_a_shard_that_was_cut_short_is_refused(tmp_path, metadata):
    shard = tmp_path / "maps/a/c.0.0.0"
    shard.write_bytes(shard.read_bytes()[:-16])
    with pytest.raises(ValueError, match="damaged"):
        Shard(open_storage(tmp_path, "maps"), "a", metadata).at(np.array([0]))
