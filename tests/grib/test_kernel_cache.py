import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from sondecast.grib.ones import rank

KERNEL = """
from sondecast.grib.jit import INTEGERS, kernel
from toy.helpers import (
    scaled,
)

@kernel(INTEGERS, int)
def entry(values, at) -> int:
    return scaled(values[at])
"""
HELPER = """
from sondecast.grib.jit import helper
from toy import table

@helper
def scaled(value):
    return value * table.FACTOR
"""
SCRIPT = """
import sys, numpy
from toy.kernels import entry
print(entry(numpy.array([7]), int(sys.argv[1])), "compiled" if "numba" in sys.modules else "loaded")
"""


@pytest.fixture
def run(tmp_path):
    """Runs a toy package's kernel in a new process, and gives all that it prints."""
    (package := tmp_path / "toy").mkdir()
    sources = {"__init__": "", "kernels": KERNEL, "helpers": HELPER, "table": "FACTOR = 2"}
    for name, source in sources.items():
        (package / f"{name}.py").write_text(source)

    def run(at=0, **settings):
        usual = {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "NUMBA_BOUNDSCHECK": "0"}
        return subprocess.run(
            [sys.executable, "-B", "-c", SCRIPT, str(at)],
            cwd=tmp_path,
            env=os.environ | usual | settings,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        ).stdout.strip()

    return run


def test_processes_that_need_a_kernel_at_once_compile_it_only_once(run):
    with ThreadPoolExecutor() as pool:
        assert sorted(pool.map(run, [0, 0])) == ["14 compiled", "14 loaded"]


def test_an_upgrade_that_changes_only_what_a_kernel_imports_compiles_it_again(run, tmp_path):
    assert run() == "14 compiled"
    (tmp_path / "toy/table.py").write_text("FACTOR = 3")
    assert [run(), run()] == ["21 compiled", "21 loaded"]
    assert len([*tmp_path.glob("cache/*/*")]) == 1


def test_code_that_is_damaged_or_for_another_processor_is_never_run(run, tmp_path):
    run()
    (kept,) = tmp_path.glob("cache/*/*")
    kept.write_bytes(kept.read_bytes()[:-1])
    assert run() == "14 compiled"
    assert [run(NUMBA_CPU_NAME="generic"), run()] == ["14 compiled", "14 loaded"]


def test_with_no_writable_cache_a_kernel_still_runs_and_a_warning_says_what_to_set(run, tmp_path):
    warning, answer = run(NUMBA_CACHE_DIR=str(tmp_path / "toy/table.py/cache")).splitlines()
    assert "set NUMBA_CACHE_DIR" in warning
    assert answer == "14 compiled"


def test_checked_bounds_raise_although_unchecked_code_is_kept(run):
    run()
    assert "IndexError: the arrays of entry" in run(at=1, NUMBA_BOUNDSCHECK="1")


def test_a_kernel_that_needs_more_than_the_c_library_is_refused(run, tmp_path):
    source = KERNEL.replace("scaled(values[at])", "int(math.gamma(values[at]))")
    (tmp_path / "toy/kernels.py").write_text(f"import math\n{source}")
    assert "TypeError: entry calls numba_gamma" in run()


@pytest.mark.parametrize(
    "out",
    [
        np.zeros(2, np.int32),
        np.zeros(2, ">i8"),
        np.zeros((2, 1), np.int64),
        np.zeros(4, np.int64)[::2],
        np.frombuffer(bytes(16), np.int64),
    ],
    ids=["narrow", "swapped", "a table", "strided", "read-only"],
)
def test_an_array_that_the_code_would_misread_or_must_not_write_is_refused(out):
    with pytest.raises(TypeError, match="a kernel needs"):
        rank(np.zeros(8, np.uint8), 64, np.arange(2), np.empty(2, np.bool_), out)
