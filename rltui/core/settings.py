"""Setting declarations. Sliders, `--set`, validation and the reference are all derived from one `Setting`."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, Literal

from rltui.core.errors import InputError, UnknownNameError
from rltui.core.parsing import require_unambiguous

SettingValues = Mapping[str, Any]


@dataclass(frozen=True)
class EnvProperties:
    """Properties of an environment that are known without instantiating it."""

    continuous_observations: bool = False
    continuous_actions: bool = False
    has_model: bool = False
    has_masks: bool = False
    missing_model_reason: str = ""  # A clause, set if the environment has a transition table that cannot be used.
    is_compiled: bool = True  # False if every step is a call into Python.
    has_hybrid_actions: bool = False  # An action has both discrete and continuous components.
    joint_action_count: int = 0  # Set if an action has several discrete components.


@dataclass(frozen=True)
class Condition:
    """The condition under which a setting applies. `description` completes "It applies only when ..."."""

    description: str
    predicate: Callable[[SettingValues, EnvProperties], bool]

    def __and__(self, other: "Condition") -> "Condition":
        return Condition(
            f"{self.description} and {other.description}",
            lambda values, properties: self.predicate(values, properties) and other.predicate(values, properties),
        )


def require_value(name: str, *accepted_values: bool | str) -> Condition:
    """Return the condition that the setting `name` has one of `accepted_values`."""
    description = f"{name} is {' or '.join(map(serialize_value, accepted_values))}"
    return Condition(description, lambda values, _: values[name] in accepted_values)


CONTINUOUS_OBSERVATIONS = Condition(
    "the observations are continuous", lambda _, properties: properties.continuous_observations
)
NOT_COMPILED = Condition("the environment is not compiled", lambda _, properties: not properties.is_compiled)


@dataclass(frozen=True)
class Setting:
    """A hyperparameter or environment argument. Its type is the type of `default`; a number is in [low, high]."""

    name: str
    label: str
    default: Any
    help: str
    low: float = 0
    high: float = 1
    scale: Literal["linear", "log", "near-one"] = "linear"
    min_nonzero: float = 0  # The slider's smallest positive value on a log scale; for near-one, of 1 - value.
    zero_label: str = ""  # Displayed instead of 0, such as "off".
    choices: tuple[Any, ...] = ()
    live: bool = True  # If False, a change requires a restart.
    main: bool = False  # Listed above the "more" row.
    condition: Condition | None = None
    implies: SettingValues = field(default_factory=dict)  # Other values that are set so that this one takes effect.
    group: str = ""  # Shared by settings that are only meaningful together.
    per_axis: bool = False  # Also accepts a list with one value per observation dimension.
    validator: Callable[[Any], Any] | None = None  # Replaces the type and range check.
    describe_value: Callable[[Any], str] | None = None  # Explains a value in the hint line.

    def is_applicable(self, values: SettingValues, properties: EnvProperties) -> bool:
        """Return whether the setting has an effect, given all setting `values` and the environment's `properties`."""
        return self.condition is None or self.condition.predicate(values, properties)

    def validate_value(self, value: Any) -> Any:
        """Return `value` converted to the setting's type, or raise an `InputError` that lists the allowed values."""
        if self.validator:
            return self.validator(value)
        if self.per_axis and isinstance(value, list | tuple):
            return [self._validate_number(item) for item in value]
        if not isinstance(self.default, bool | str):
            return self._validate_number(0 if self.zero_label and value == self.zero_label else value)
        if isinstance(value, type(self.default)) and (not self.choices or value in self.choices):
            return value
        raise self._make_value_error(value)

    def _validate_number(self, value: Any) -> Any:
        if isinstance(self.default, int):
            require_unambiguous(value, self.name)
        else:
            require_unambiguous(value, self.name, self.low, self.high)
        number: Any = value  # mypy would narrow `value` to Real, which it cannot compare or convert.
        if isinstance(value, bool) or not isinstance(value, Real) or not self.low <= number <= self.high:
            raise self._make_value_error(value)
        if isinstance(self.default, int) and number != int(number):
            raise self._make_value_error(value)
        return type(self.default)(number)

    def _make_value_error(self, value: Any) -> InputError:
        return InputError(f"{self.name} must be {self.allowed_values}, not {serialize_value(value)[:60] or 'empty'}.")

    @property
    def allowed_values(self) -> str:
        """A description of the valid values, such as "a number from 0 to 1"."""
        if isinstance(self.default, bool):
            return "true or false"
        if self.choices:
            return f"one of {', '.join(map(serialize_value, self.choices))}"
        if isinstance(self.default, str | list):
            return "text" if isinstance(self.default, str) else "auto or a list"
        if isinstance(self.default, int):
            suffix = ", or a list of them" if self.per_axis else ""
            return f"an integer from {int(self.low):,} to {int(self.high):,}{suffix}"
        return f"a number from {self.low:g} to {self.high:g}"

    def format_value(self, value: Any) -> str:
        """Format `value` for display on one line."""
        if isinstance(value, bool):
            return "on" if value else "off"
        if isinstance(value, list):
            return serialize_value(value).replace(" ", "") if value else self.zero_label
        if value == 0 and self.zero_label:
            return self.zero_label
        if isinstance(value, str):
            return value.partition("\n")[0].removeprefix("; ")
        return f"{value:,}" if isinstance(value, int) else f"{value:.7g}"


def serialize_value(value: Any) -> str:
    """Format `value` as the text that follows `--set NAME=`."""
    return value if isinstance(value, str) else json.dumps(value, default=str)


def apply_changes(
    settings: Iterable[Setting], values: SettingValues, changes: SettingValues, properties: EnvProperties
) -> SettingValues:
    """Return `values` updated with the validated `changes` and the values that they imply.

    Raises:
        UnknownNameError: A key of `changes` is not the name of one of `settings`.
        InputError: A value is invalid, or has no effect given the other values and the environment's `properties`.
    """
    settings_by_name = {setting.name: setting for setting in settings}
    implied: dict[str, Any] = {}
    validated: dict[str, Any] = {}
    for name, value in changes.items():
        if name not in settings_by_name:
            raise UnknownNameError("setting", name, settings_by_name)
        validated[name] = settings_by_name[name].validate_value(value)
        implied.update(settings_by_name[name].implies)
    new_values = {**values, **implied, **validated}
    for name, value in validated.items():
        condition = settings_by_name[name].condition
        if condition and value != values.get(name) and not condition.predicate(new_values, properties):
            raise InputError(f"{name} would have no effect: it applies only when {condition.description}.")
    return new_values
