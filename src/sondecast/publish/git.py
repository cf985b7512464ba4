"""The ``git`` program, on a bare repository that only caches a remote's newest commit."""

import hashlib
import os
import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import get_ident
from typing import IO
from urllib.parse import unquote

from sondecast.config import is_remote
from sondecast.errors import plain_address, without_secrets
from sondecast.publish.published import DatasetError
from sondecast.storage.files import locked
from sondecast.text import printable

_TIMEOUT_S, _LISTING_TIMEOUT_S = 1800, 120
_LEAST_REPACKED_KIB = 512
_WIDEST_WINDOW = 250
_SETTINGS = (
    "init.defaultBranch=main",
    "user.useConfigOnly=true",
    "http.lowSpeedLimit=1",
    "http.lowSpeedTime=60",
    "gc.auto=0",
    "maintenance.auto=false",
    # Every object is a file of its own, so that an old one can be deleted without repacking.
    "fetch.unpackLimit=1000000000",
    "fastimport.unpackLimit=1000000000",
    # Git before 2.51 takes files of one name for versions of each other, and so sends all but one
    # launch's archive whole.
    "pack.usePathWalk=true",
)
# A hook's environment points at the repository that it runs in.
_FOREIGN = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_NAMESPACE")


class GitError(DatasetError):
    pass


class Git:
    """The remote's address is never stored, as it may hold a token."""

    def __init__(self, remote: str, state: Path) -> None:
        self.name = plain_address(remote) if is_remote(remote) else remote
        self._secrets = _secrets_in(remote, self.name)
        self.cache = state / "git" / hashlib.sha256(self.name.encode()).hexdigest()[:16]
        self._locks: dict[int, tuple[int]] = {}
        """By thread: only the holder may pass the descriptor on, as it may close at any time."""

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Children share the lock, so that one which outlives us keeps the next writer out."""
        with locked(self.cache) as descriptor:
            self._locks[get_ident()] = (descriptor,)
            try:
                for stale in (*self.cache.glob("*.lock"), *self.cache.glob("refs/**/*.lock")):
                    stale.unlink()
                self.run("init", "--quiet", "--bare", "--template=")
                yield
            finally:
                del self._locks[get_ident()]

    def forget_old(self) -> None:
        """Leave only what the newest commits hold. For one who has the cache alone."""
        if len([*self.cache.glob("objects/pack/*.pack")]) > 1:
            self.run("repack", "-adq")
        self.run("prune")

    def compact(self, repository: Path, namesakes: int) -> None:
        """Pack a repository on this machine once its loose objects are a third of it.

        It keeps each version of an archive whole until it is packed, and git's own trigger counts
        objects, not bytes. ``namesakes`` is how many files share a name: the search for an
        archive's earlier version must reach past them.
        """
        there = f"--git-dir={repository}"
        counts = dict(re.findall(rb"(?m)^([\w-]+): (\d+)$", self.run(there, "count-objects", "-v")))
        if int(counts[b"size"]) > max(_LEAST_REPACKED_KIB, int(counts[b"size-pack"]) / 2):
            window = min(10 + 2 * namesakes, _WIDEST_WINDOW)
            self.run(there, "-c", f"pack.window={window}", "gc", "--quiet")

    def run(self, *arguments: str, stdin: IO[bytes] | None = None) -> bytes:
        settings = [word for setting in _SETTINGS for word in ("-c", setting)]
        environment = {name: value for name, value in os.environ.items() if name not in _FOREIGN}
        try:
            done = subprocess.run(
                ["git", f"--git-dir={self.cache}", *settings, *arguments],
                stdin=stdin or subprocess.DEVNULL,
                capture_output=True,
                env=environment | {"GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"},
                pass_fds=self._locks.get(get_ident(), ()),
                timeout=_LISTING_TIMEOUT_S if arguments[0] == "ls-remote" else _TIMEOUT_S,
            )
        except FileNotFoundError:
            raise GitError(f"publishing to {self.name} needs the git program; install it") from None
        except subprocess.TimeoutExpired:
            raise GitError(f"git {arguments[0]} on {self.name} did not finish in time") from None
        if done.returncode:
            lines = without_secrets(done.stderr.decode(errors="replace")).splitlines()
            said = printable(" ".join(line for line in lines if not line.startswith("hint:")))
            for secret in self._secrets:  # A server may quote it back, outside any address.
                said = said.replace(secret, "***")
            raise GitError(f"git {arguments[0]} failed for {self.name}: {said}")
        return done.stdout


def _secrets_in(remote: str, shown: str) -> list[str]:
    """The words of the address that are not shown, longest first, as typed and decoded."""
    typed, public = ({*re.split(r"[?&]\w+=|[/:@?#&\s]", text)} for text in (remote, shown))
    hidden = {spelling for word in typed - public for spelling in (word, unquote(word))}
    return sorted((word for word in hidden if len(word) > 3), key=len, reverse=True)
