import struct
import tracemalloc
import zipfile

import pytest

from sondecast.errors import InputError
from tests.sites.support import zipped

MIB = 2**20
OVERSIZED = {
    "16 MiB": lambda: b" " * (16 * MIB + 1),
    "200,000 lines": lambda: "name,lat,lon" + "\n" * 200_001,
    "50,000 waypoints": lambda: "name,lat,lon\n" + "a,1,2\n" * 50_001,
    "50,000 waypoints;": lambda: "<gpx>" + "<wpt/>" * 50_001,
    "of 50,000 waypoints": lambda: '{"features": [' + "{}," * 50_000 + "{}]}",
    "50,000 sites": lambda: '{"schemaVersion": 2, "sites": [' + "{}," * 50_000 + "{}]}",
    "500,000 XML elements": lambda: "<gpx>" + "<a/>" * 500_000,
    "100 levels": lambda: "<kml>" + "<Folder>" * 100,
    "not valid JSON": lambda: "[" * 100_000,
    "far too long": lambda: "name,lat,lon\n" + "x" * MIB,
    "5,000 files": lambda: zipped(dict.fromkeys(map(str, range(5001)), "")),
    "when unpacked": lambda: zipped({"doc.kml": b" " * (16 * MIB + 1)}),
    "not compressed as a KMZ": lambda: zipped({"doc.kml": "<kml/>"}, zipfile.ZIP_BZIP2),
}


@pytest.mark.parametrize("message", OVERSIZED)
def test_a_file_past_a_limit_is_refused_by_naming_it(read, message):
    with pytest.raises(InputError, match=message):
        read(OVERSIZED[message]())


def test_an_archive_that_understates_its_size_is_not_inflated(read):
    archive = bytearray(zipped({"doc.kml": b" " * (100 * MIB)}))
    struct.pack_into("<I", archive, archive.rindex(b"PK\x01\x02") + 24, 100)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="damaged"):
            read(bytes(archive))
        assert tracemalloc.get_traced_memory()[1] < 64 * MIB
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("definition", ['"ha"', 'SYSTEM "other.txt"'])
def test_no_entity_is_ever_defined(read, definition):
    with pytest.raises(InputError, match="remove the DOCTYPE"):
        read(
            f"<!DOCTYPE gpx [<!ENTITY a {definition}>]>"
            '<gpx><wpt lat="1" lon="2"><name>&a;</name></wpt></gpx>'
        )
