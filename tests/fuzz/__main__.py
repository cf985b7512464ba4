"""``python -m tests.fuzz TARGET MINUTES [FIRST_CASE]`` tries numbered cases for that much CPU time.

A case's number is its seed, so any one can be run again.
"""

import faulthandler
import logging
import os
import random
import resource
import sys
import time
import traceback
import warnings
from contextlib import suppress

os.environ |= {"NUMBA_BOUNDSCHECK": "1"}

from tests.fuzz.targets import TARGETS

_MOST_MEMORY_BYTES, _SLOW_S, _HUNG_S = 4 * 2**30, 1, 900

name, minutes, first = [*sys.argv[1:], 0][:3]
target, accepted, seen = TARGETS[name], 0, set()
logging.disable()
warnings.simplefilter("error", RuntimeWarning)
resource.setrlimit(resource.RLIMIT_AS, (_MOST_MEMORY_BYTES, _MOST_MEMORY_BYTES))
faulthandler.enable()
# Compiling is not fuzzing.
with suppress(Exception):
    for warm_up in range(50):
        target.check(target.make(random.Random(warm_up)))
case, end_s = int(first), time.process_time() + 60 * float(minutes)
while (started_s := time.process_time()) < end_s:
    if case % 100 == 0:
        faulthandler.dump_traceback_later(_HUNG_S, exit=True)
    try:
        accepted += target.check(target.make(random.Random(case)))
        if (again_s := time.process_time()) - started_s > _SLOW_S:
            # The first case to reach another packing pays for loading its kernel.
            target.check(target.make(random.Random(case)))
            assert time.process_time() - again_s < _SLOW_S, "slow"
    except Exception as error:
        where = traceback.extract_tb(error.__traceback__)[-1]
        if (kind := (type(error), where.filename, where.lineno)) not in seen:
            seen.add(kind)
            print(f"case {case}: {traceback.format_exc(-3)[-1500:]}", flush=True)
    case += 1
print(f"{name}: {case - int(first):,} cases, {accepted:,} accepted, {len(seen)} kinds of fault")
sys.exit(bool(seen))
