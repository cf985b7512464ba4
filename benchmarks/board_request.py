"""Prints the CPU seconds of the boards that are so many days ahead, for the tree in this folder.

It asks the app itself, as a server would be judging other boards ahead of time.
"""

import asyncio
import sys
import time
from datetime import UTC, datetime, timedelta

from sondecast.web.app import create_app
from sondecast.web.backend import Backend

try:
    from sondecast.config.file import load_config
except ModuleNotFoundError:  # In the first release.
    from sondecast.config import load_config


async def cpu_s(app, path):
    asked, answered = asyncio.Queue(), asyncio.Queue()
    asked.put_nowait({"type": "http.request"})
    scope = {"type": "http", "method": "GET", "path": path, "query_string": b""}
    scope |= {"headers": [(b"host", b"localhost")], "scheme": "http", "http_version": "1.1"}
    began_s = time.process_time()
    await app(scope, asked.get, answered.put)
    if (status := answered.get_nowait()["status"]) != 200:
        sys.exit(f"{path} got status {status}")
    return time.process_time() - began_s


async def main():
    app = create_app(Backend(load_config(), "data"))
    await cpu_s(app, "/api/board.json")
    for ahead in map(int, sys.argv[1:]):
        print(await cpu_s(app, f"/api/board/{datetime.now(UTC) + timedelta(days=ahead):%F}.json"))


if __name__ == "__main__":
    asyncio.run(main())
