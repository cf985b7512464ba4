from tests.promises.surface import PROMISED, surface


def test_every_promised_function_flag_key_and_route_is_still_there():
    assert sorted({*PROMISED.read_text().splitlines()} - surface()) == []
