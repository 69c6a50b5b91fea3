import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rltui.core.errors import InputError
from rltui.core.parsing import parse_value
from rltui.core.settings import EnvProperties, Setting, apply_changes, require_value, serialize_value

RATE = Setting("rate", "rate", 0.5, "")
COUNT = Setting("count", "count", 3, "", high=10, zero_label="off", condition=require_value("mode", "counted"))
MODE = Setting("mode", "mode", "free", "", choices=("free", "counted"))
SWITCH = Setting("switch", "switch", True, "")


def apply_to_defaults(**changes):
    settings = (RATE, COUNT, MODE, SWITCH)
    return apply_changes(settings, {setting.name: setting.default for setting in settings}, changes, EnvProperties())


@pytest.mark.parametrize(
    ("text", "value"),
    [("3", 3), ("1e-3", 0.001), (".5", 0.5), ("False", False), ("[1, 2]", [1, 2]), ("linear", "linear"), ("[", "[")],
)
def test_parse_value_reads_toml_with_string_fallback(text, value):
    assert parse_value(text) == value
    assert type(parse_value(text)) is type(value)


@given(st.booleans() | st.integers(-(2**62), 2**62) | st.floats(allow_nan=False, allow_infinity=False))
def test_serialized_value_round_trips(value):
    assert parse_value(serialize_value(value)) == value


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("rate", value) for value in (-0.1, 1.1, math.nan, math.inf, True, "fast", [0.5], None)),
        ("count", 2.5),
        ("mode", "other"),
        ("switch", 1),
    ],
)
def test_invalid_value_error_states_allowed_values(name, value):
    with pytest.raises(InputError, match=f"{name} must be"):
        apply_to_defaults(**{name: value})


def test_values_are_coerced_to_setting_type():
    values = apply_to_defaults(rate=1, mode="counted", count=4.0)
    assert (repr(values["rate"]), repr(values["count"])) == ("1.0", "4")
    assert apply_to_defaults(mode="counted", count="off")["count"] == 0


def test_inapplicable_setting_change_is_rejected():
    with pytest.raises(InputError, match="only when mode is counted"):
        apply_to_defaults(count=5)


def test_misspelled_setting_error_suggests_closest_name():
    with pytest.raises(InputError, match="did you mean switch"):
        apply_to_defaults(swich=False)
