"""A mirror that is a folder: ``https://HOST/PATH`` is the file ``FOLDER/HOST/PATH``."""

import time
from pathlib import Path

from sondecast.wire.errors import AbsentError, CutShortError, RefusedError
from sondecast.wire.request import ByteRange, Exchange, without_scheme


class DirectoryTransport:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def address(self, url: str) -> str:
        return f"{self._folder}/{without_scheme(url)}"

    def send(self, exchange: Exchange) -> bytes:
        path = Path(self.address(exchange.url))
        try:
            with path.open("rb") as file:
                exchange.answered_at = time.monotonic()
                size = exchange.declared_bytes = path.stat().st_size
                if exchange.method == "HEAD":
                    return b""
                span = exchange.byte_range or ByteRange(0, size - 1)
                if span.last >= size:
                    raise CutShortError(f"the file is cut short at {size} bytes")
                exchange.check_size(span.size)
                file.seek(span.first)
                return file.read(span.size)
        except (FileNotFoundError, NotADirectoryError) as error:
            raise AbsentError("not found") from error
        except OSError as error:
            raise RefusedError(error.strerror or str(error)) from error

    def interrupt(self) -> None:
        pass

    def close(self) -> None:
        pass
