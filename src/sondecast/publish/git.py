"""Publishing to a branch of a git repository. An upload is one commit, and needs no checkout."""

import logging
import os
import re
import subprocess
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, NamedTuple
from urllib.parse import unquote

from sondecast.config.file import is_remote
from sondecast.errors import plain_address, without_secrets
from sondecast.publish.published import DatasetError
from sondecast.publish.target import RaceLostError, RemoteTarget
from sondecast.storage.cache import hashed_name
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

log = logging.getLogger(__name__)

_FETCHED, _OUTGOING = "refs/sondecast/fetched", "refs/sondecast/outgoing"
_LOGIN = re.compile(r"(?i)(https?://)([^/?#:]*):?([^/?#]*)@([^/?#@]+)(.*)")
_ANSWER = 'printf "username=%s\\npassword=%s\\n" "$SONDECAST_GIT_USER" "$SONDECAST_GIT_PASSWORD"'
_REPLACEABLE = "The next upload replaces this commit."


class _GitError(DatasetError):
    """The ``git`` program failed, or is not installed."""


class Git:
    """Runs ``git`` on a bare repository that only caches a remote's newest commit.

    The remote's address is never stored, as it may hold a token. That goes to git in the
    environment, as any user of the machine can read a command line.
    """

    def __init__(self, remote: str, state: Path) -> None:
        self.name = plain_address(remote) if is_remote(remote) else remote
        self._secrets = _secrets_in(remote, self.name)
        self.address = remote
        """For git's command line."""
        self._settings: tuple[str, ...] = _SETTINGS
        self._environment = {"GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"}
        if login := _LOGIN.fullmatch(remote):
            scheme, user, password, host, path = login.groups()
            self.address = scheme + host + path
            # The empty helper drops the user's own, which would store the token.
            helper = f"credential.{scheme}{host}.helper=!{_ANSWER} #"
            self._settings += ("credential.helper=", helper)
            self._environment |= {
                "SONDECAST_GIT_USER": unquote(user),
                "SONDECAST_GIT_PASSWORD": unquote(password),
            }
        self.cache = state / "git" / hashed_name(self.name)[:16]
        self._locks: dict[int, tuple[int]] = {}
        """By thread: only the holder may pass the descriptor on, as it may close at any time."""

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Lock the cache, and make it ready for use.

        Child processes share the lock, so that one which outlives us keeps the next writer out.
        """
        with locked(self.cache) as descriptor:
            self._locks[threading.get_ident()] = (descriptor,)
            try:
                for stale in (*self.cache.glob("*.lock"), *self.cache.glob("refs/**/*.lock")):
                    stale.unlink()
                self.run("init", "--quiet", "--bare", "--template=")
                yield
            finally:
                del self._locks[threading.get_ident()]

    def forget_old(self) -> None:
        """Delete what the newest commits do not hold. Call it within ``alone``."""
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
        """Run a git command and return its output. Its errors are raised without secrets."""
        settings = [word for setting in self._settings for word in ("-c", setting)]
        environment = {name: value for name, value in os.environ.items() if name not in _FOREIGN}
        try:
            done = subprocess.run(
                ["git", f"--git-dir={self.cache}", *settings, *arguments],
                stdin=stdin or subprocess.DEVNULL,
                capture_output=True,
                env=environment | self._environment,
                pass_fds=self._locks.get(threading.get_ident(), ()),
                timeout=_LISTING_TIMEOUT_S if arguments[0] == "ls-remote" else _TIMEOUT_S,
            )
        except FileNotFoundError:
            raise _GitError(
                f"publishing to {self.name} needs the git program; install it"
            ) from None
        except subprocess.TimeoutExpired:
            raise _GitError(f"git {arguments[0]} on {self.name} did not finish in time") from None
        if done.returncode:
            lines = without_secrets(done.stderr.decode(errors="replace")).splitlines()
            said = printable(" ".join(line for line in lines if not line.startswith("hint:")))
            for secret in self._secrets:  # A server may quote it back, outside any address.
                said = said.replace(secret, "***")
            raise _GitError(f"git {arguments[0]} failed for {self.name}: {said}")
        return done.stdout


class _Blob(NamedTuple):
    id: str
    size: int


class _Tip(NamedTuple):
    ref: str
    commit: str | None
    """``None`` for a branch that does not exist yet."""
    blobs: dict[str, _Blob]


class GitTarget(RemoteTarget):
    """A dataset in a folder of a git branch."""

    undoes_a_lost_race = True

    def __init__(
        self, remote: str, state: Path, branch: str | None, folder: str, keeps_history: bool = True
    ) -> None:
        """Publish to ``branch``, or else to the repository's default branch.

        Without ``keeps_history``, a commit replaces the one before if that is ours too, so the
        repository does not grow. Nobody else's commit is ever replaced.
        """
        self._keeps_history = keeps_history
        self._git, self._lock = Git(remote, state), threading.Lock()
        self._remote, self._branch = self._git.address, branch
        self._prefix = folder and f"{folder}/"
        self.location = self._git.name
        self._tip: _Tip | None = None
        self._is_uploading = False

    def read(self, name: str) -> bytes | None:
        blob = self._blobs().get(name)
        try:
            return self._git.run("cat-file", "blob", blob.id) if blob else None
        except _GitError:
            if self._is_uploading:
                raise
        with self._git.alone():  # Another process's upload has cleared that commit away.
            self._tip = self._fetch()
            blob = self._tip.blobs.get(name)
            return self._git.run("cat-file", "blob", blob.id) if blob else None

    def folders(self) -> list[str]:
        names = (name.partition("/") for name in self._blobs())
        return [folder for folder, _, rest in names if rest == "manifest.json"]

    def sizes(self, folder: str) -> dict[str, int]:
        blobs = self._blobs().items()
        return {name: blob.size for name, blob in blobs if name.startswith(f"{folder}/")}

    @contextmanager
    def attempt(self) -> Iterator[None]:
        with self._git.alone(), tempfile.TemporaryFile(dir=self._git.cache) as self._commands:
            self._tip = self._fetch()
            self._changes: list[bytes] = []
            self._is_uploading = True
            try:
                yield
            finally:
                self._is_uploading = False

    def write(self, name: str, content: bytes, cache_control: str) -> None:
        with self._lock:
            mark = len(self._changes) + 1
            self._commands.write(b"blob\nmark :%d\n%s" % (mark, _data(content)))
            self._changes.append(b"M 100644 :%d %s\n" % (mark, os.fsencode(self._prefix + name)))

    def delete(self, name: str) -> None:
        with self._lock:
            self._changes.append(b"D %s\n" % os.fsencode(self._prefix + name))

    def conclude(self, summary: str) -> None:
        assert self._tip
        ref, tip, blobs = self._tip
        start, lease = [f"from {tip}\n"] if tip else [], []
        if not self._keeps_history:
            summary += f"\n\n{_REPLACEABLE}"
            if tip and (replacing := self._start_in_place_of(tip)):
                start, lease = replacing, [f"--force-with-lease={ref}:{tip}"]
        self._commands.write(b"commit %s\ncommitter %s\n" % (_OUTGOING.encode(), self._committer()))
        self._commands.write(_data(f"{summary}\n".encode()))
        self._commands.writelines([*map(str.encode, start), *self._changes])
        self._commands.seek(0)
        self._git.run("fast-import", "--quiet", "--force", stdin=self._commands)
        try:
            self._git.run("push", "--quiet", *lease, "--", self._remote, f"{_OUTGOING}:{ref}")
        except _GitError as error:
            # A winner that still holds the branch's lock has not moved it yet.
            if "cannot lock ref" in str(error) or self._remote_tip()[1] != tip:
                raise RaceLostError(str(error)) from error
            raise
        finally:
            self._tip = None
            with suppress(_GitError):  # A push that is refused for weeks must not fill the disk.
                self._git.forget_old()
        if (path := Path(self._remote.removeprefix("file://"))).is_absolute():
            names = Counter(name.rpartition("/")[2] for name in blobs)
            try:
                self._git.compact(path, max(names.values(), default=0))
            except _GitError as error:
                log.warning("%s was published to, but not packed: %s", self, error)

    def _start_in_place_of(self, commit: str) -> list[str]:
        """Return the commands that take a commit's files and its parent, if it may be replaced."""
        head, _, message = os.fsdecode(self._git.run("cat-file", "commit", commit)).partition(
            "\n\n"
        )
        parents, tree = re.findall(r"(?m)^parent (\w+)$", head), head.split()[1]
        if _REPLACEABLE not in message or len(parents) > 1:
            return []
        return [*(f"from {parent}\n" for parent in parents), f'M 040000 {tree} ""\n']

    def _blobs(self) -> dict[str, _Blob]:
        # Not under ``_lock``, which an upload takes while it has the cache to itself.
        if (tip := self._tip) is None:
            with self._git.alone():
                tip = self._tip = self._tip or self._fetch()
        return tip.blobs

    def _fetch(self) -> _Tip:
        ref, commit = self._remote_tip()
        if commit is None:
            return _Tip(ref, None, {})
        refspec = f"+{ref}:{_FETCHED}"
        depth = f"--depth={1 if self._keeps_history else 2}"
        self._git.run("fetch", "--quiet", "--no-tags", depth, "--", self._remote, refspec)
        commit = self._git.run("rev-parse", _FETCHED).decode().strip()
        blobs = {}
        for entry in os.fsdecode(self._git.run("ls-tree", "-rlz", commit)).split("\0")[:-1]:
            facts, _, path = entry.partition("\t")
            _, kind, blob_id, size = facts.split()
            if kind == "blob" and path.startswith(self._prefix):
                blobs[path.removeprefix(self._prefix)] = _Blob(blob_id, int(size))
        return _Tip(ref, commit, blobs)

    def _remote_tip(self) -> tuple[str, str | None]:
        listing = self._git.run("ls-remote", "--symref", "--", self._remote, "HEAD", "refs/heads/*")
        text = listing.decode(errors="replace")
        commits = {ref: commit for commit, ref in re.findall(r"(?m)^(\w+)\t(refs/\S+)$", text)}
        if self._branch:
            ref = f"refs/heads/{self._branch}"
        elif head := re.search(r"(?m)^ref: (\S+)\tHEAD$", text):
            ref = head[1]
        else:
            ref = "refs/heads/main" if commits else self._unborn_branch()
        return ref, commits.get(ref)

    def _unborn_branch(self) -> str:
        """Return an empty repository's default branch, which it tells only to a clone."""
        with tempfile.TemporaryDirectory() as clone:
            self._git.run("clone", "--quiet", "--bare", "--", self._remote, clone)
            return self._git.run(f"--git-dir={clone}", "symbolic-ref", "HEAD").decode().strip()

    def _committer(self) -> bytes:
        try:
            return self._git.run("var", "GIT_COMMITTER_IDENT").strip()
        except _GitError:
            return b"Sondecast <sondecast@localhost> %d +0000" % time.time()


def _secrets_in(remote: str, shown: str) -> list[str]:
    """List the words of the address that are not shown, longest first, as typed and decoded."""
    typed, public = ({*re.split(r"[?&]\w+=|[/:@?#&\s]", text)} for text in (remote, shown))
    hidden = {spelling for word in typed - public for spelling in (word, unquote(word))}
    return sorted((word for word in hidden if len(word) > 3), key=len, reverse=True)


def _data(content: bytes) -> bytes:
    return b"data %d\n%s\n" % (len(content), content)
