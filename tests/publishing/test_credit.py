import pytest

from tests.chart.support import document, draw


@pytest.mark.parametrize(
    ("model", "credit"),
    [
        ("nam-conus-nest", "Data: NOAA."),
        ("geps", "Data: Environment and Climate Change Canada."),
        ("gfs-of-our-own", None),
    ],
)
def test_only_a_declared_feed_is_credited_to_a_provider(model, credit):
    words = draw({**document(3), "model": model}).words
    assert credit in words if credit else "Data:" not in words
