"""Keep each kernel's machine code on disk, for this source and this processor, and load it."""

import logging
import os
import re
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import Any

from llvmlite import binding as llvm
from msgspec import msgpack

from sondecast.storage.cache import hashed_name
from sondecast.storage.files import if_undamaged, locked, with_checksum, write_unsynced

log = logging.getLogger(__name__)

Build = Callable[[], list[bytes]]
"""Returns a kernel's object files, one of which defines ``ENTRY``."""
ENTRY = "entry"

CPU = os.environ.get("NUMBA_CPU_NAME") or llvm.get_host_cpu_name()
CPU_FEATURES = os.environ.get("NUMBA_CPU_FEATURES", "")
if not CPU_FEATURES and CPU != "generic":
    with suppress(RuntimeError):  # LLVM cannot tell them on every system.
        CPU_FEATURES = llvm.get_host_cpu_features().flatten()

# Code lasts only as long as the engine that has loaded it.
_engines: list[Any] = []


def address_of(function: Callable[..., Any], variant: str, build: Build) -> int:
    """Load a function's code, built now unless it is kept, and return where it begins."""
    settings = sorted(it for it in os.environ.items() if re.match("NUMBA_(?!CACHE_DIR)", it[0]))
    made_for = hashed_name(repr((variant, llvm.get_process_triple(), CPU, CPU_FEATURES, settings)))
    module = function.__module__
    name = f"{module}.{function.__name__}/{_source_digest(module)}.{made_for}"
    paths = [folder / name for folder in _folders()]
    content = _kept(paths) or _built(paths, build)
    _engines.append(engine := llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine()))
    for code in msgpack.decode(content):
        engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    return int(engine.get_function_address(ENTRY))


def target_machine() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(jit=True)


def _folders() -> list[Path]:
    """Return where code may be kept, the best place first."""
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen)]
    users = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111 (Path's raises with no home)
    return [Path(__file__).with_name("__pycache__") / "kernels", Path(users, "sondecast/kernels")]


def _kept(paths: list[Path]) -> bytes | None:
    for path in paths:
        with suppress(OSError):
            if content := if_undamaged(path.read_bytes()):
                return content
    return None


def _built(paths: list[Path], build: Build) -> bytes:
    """Build and keep the code, or wait for another process that is doing so."""
    _say(logging.INFO, "Compiling fast routines for their first use. It can take half a minute…")
    with ExitStack() as held:
        path = next((it for it in paths if _is_writable(it.parent)), None)
        if path:
            held.enter_context(locked(path.parent))
        if content := _kept(paths):
            return content
        content = msgpack.encode(build())
        if not (path and _keep(path, content)):
            _say(
                logging.WARNING,
                "no writable cache for the decoders; set NUMBA_CACHE_DIR to a folder",
            )
        return content


def _is_writable(folder: Path) -> bool:
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return os.access(folder, os.W_OK)


def _keep(path: Path, content: bytes) -> bool:
    """Store the code, and delete what came of other source, which no installer knows to remove."""
    with suppress(OSError):
        for other in path.parent.iterdir():
            if other.stem != path.stem:
                other.unlink()
        write_unsynced(path, with_checksum(content))
        return True
    return False


@cache
def _say(level: int, message: str) -> None:
    """Log a message, the first time only."""
    log.log(level, message)


@cache
def _source_digest(module: str) -> str:
    """Return a digest of a module's source, and of all that it imports from its own package.

    A kernel's helpers and constants may be in any of those files.
    """
    package = module.partition(".")[0]
    root = Path(sys.modules[package].__path__[0]).parent
    imports = re.compile(rf"^ *from ({package}\b[\w.]*) import (\([^)]*|.*)", re.MULTILINE)
    sources: dict[str, str] = {}
    waiting, seen = [module], {module}
    while waiting:
        name = waiting.pop()
        base = root.joinpath(*name.split("."))
        files = [path for path in (base / "__init__.py", base.with_suffix(".py")) if path.is_file()]
        if files:
            sources[name] = files[0].read_text(encoding="utf-8")
        for parent, members in imports.findall(sources.get(name, "")):
            # Only a package's members can be modules.
            is_package = root.joinpath(*parent.split(".")).is_dir()
            found = {parent, *(f"{parent}.{it}" for it in re.findall(r"\w+", members) * is_package)}
            waiting += found - seen
            seen |= found
    return hashed_name(repr(sorted(sources.items())))
