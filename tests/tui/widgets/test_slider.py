"""The stops of sliders."""

from rltui import registry
from rltui.algorithms.settings import GAMMA, LEARNING_RATE
from rltui.run.config import get_settings
from rltui.tui.widgets.slider import Slider


def test_arrow_keys_reach_discounts_near_one():
    slider = Slider.from_setting(GAMMA)
    assert {0.995, 0.999, 0.9995, 1} <= {slider.move_value(0.99, offset) for offset in range(1, 11)}


def test_mouse_reaches_discounts_near_one_on_the_narrowest_track():
    assert {0, 0.99, 0.995, 0.9995, 1} <= {Slider.from_setting(GAMMA).get_stop_at(cell / 21) for cell in range(22)}


def test_value_between_stops_moves_to_the_adjacent_stops():
    assert [Slider.from_setting(LEARNING_RATE).move_value(0.123, offset) for offset in (-1, 1)] == [0.1, 0.15]


def test_every_slider_spans_its_setting_with_valid_stops():
    settings = [setting for algorithm in registry.get_algorithms().values() for setting in get_settings(algorithm)]
    settings += [option for env in registry.get_env_definitions().values() for option in env.options]
    for setting in filter(Slider.from_setting, settings):
        slider = Slider.from_setting(setting)
        assert (slider.get_stop_at(-1), slider.get_stop_at(2)) == (setting.low, setting.high), setting.name
        assert all(
            setting.validate_value(stop) == stop == slider.get_stop_at(slider.get_fraction(stop))
            for stop in slider.stops
        ), setting.name
