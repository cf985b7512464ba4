from decimal import ROUND_HALF_EVEN, Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sondecast.contract.encoding import rounded

STEPS = {"capeJkg": "1", "heightM": "0.1", "temperatureC": "0.01", "aot": "0.001"}
# Written in decimals, these are ties. In binary, most lie just to one side.
TIES = st.builds(
    lambda n, places: (10 * n + 5) / 10**places, st.integers(-9999, 9999), st.integers(1, 4)
)


@pytest.mark.parametrize(("key", "step"), STEPS.items())
@given(value=TIES | st.floats(-1e20, 1e20))
def test_a_number_is_rounded_half_to_even_on_its_exact_binary_value(key, step, value):
    expected = float(Decimal(value).quantize(Decimal(step), ROUND_HALF_EVEN))
    published = rounded(key, value)
    assert published == expected
    assert isinstance(published, int) == expected.is_integer()
