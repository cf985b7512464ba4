import random

import pytest

from tests.fuzz.targets import TARGETS
from tests.reference import needs_reference_data


@needs_reference_data
@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", TARGETS)
def test_a_mangled_input_gives_a_result_or_the_parsers_own_error(name):
    target = TARGETS[name]
    accepted = sum(target.check(target.make(random.Random(case))) for case in range(200))
    assert accepted > 10, "the changes must leave some inputs sound enough to be read"
