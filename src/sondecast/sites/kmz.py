"""The KML inside a KMZ, unpacked in memory and within the limits."""

import io
import zipfile
import zlib

from sondecast.errors import InputError
from sondecast.sites.limits import LIMIT_BYTES, MOST_ZIP_MEMBERS, refuse_past

SPREADSHEET_ADVICE = 'it is a spreadsheet; use Save As to export it as "CSV UTF-8"'
_DIRECTORY_RECORD = b"PK\x01\x02"


def unpack_kml(content: bytes) -> bytes:
    # Counted first, since opening an archive builds an object for every member.
    refuse_past(content.count(_DIRECTORY_RECORD), MOST_ZIP_MEMBERS, "files in one archive")
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            member = _main_member(archive)
            refuse_past(member.file_size, LIMIT_BYTES, "bytes when unpacked")
            with archive.open(member) as file:
                # The stated size may lie, and a read without a size inflates all there is.
                return file.read(LIMIT_BYTES)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OverflowError):
        raise InputError("the archive is damaged or has a password; export it again") from None


def _main_member(archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    names = archive.namelist()
    if {"xl/workbook.xml", "content.xml", "Index/Document.iwa"} & set(names):
        raise InputError(SPREADSHEET_ADVICE)
    kml = [name for name in names if name.lower().endswith(".kml") and "__MACOSX/" not in name]
    if "doc.kml" not in kml and len(kml) != 1:
        raise InputError("it is an archive without one main KML file; unpack it and name the list")
    member = archive.getinfo("doc.kml" if "doc.kml" in kml else kml[0])
    # zipfile bounds the output of these two methods only.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError("it is not compressed as a KMZ is; unpack it and name the KML file")
    return member
