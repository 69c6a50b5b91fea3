"""Default settings for large maps, which need more steps and a higher γ than the tuned presets give."""

from rltui.core.settings import SettingValues
from rltui.envs.grid_world import maps

MAX_UNSCALED_SQUARES = 13 * 13  # The presets were tuned on the built-in maps, none of which is larger.


def get_scaled_defaults(env_args: SettingValues, family: str) -> SettingValues:
    """Return the settings that override the presets, for the map in `env_args` and an algorithm `family`.

    Deep algorithms get none: their networks have one input per square, which does not scale to large maps.
    """
    rows = maps.load_map_from_arguments(env_args).rows
    square_count = len(rows) * len(rows[0])
    if square_count <= MAX_UNSCALED_SQUARES:
        return {}
    scale = square_count**0.5 / 10  # The side length, relative to a 10×10 map.
    gamma = round(1 - _round_to_two_digits(0.01 / scale), 6)
    if family == "plan":
        return _get_duration_settings(300 * scale) | {"gamma": gamma}
    if family in ("table", "linear"):
        duration_settings = _get_duration_settings(100_000 * scale**2.5)
        return duration_settings | {
            "gamma": gamma,
            # Random exploration would not reach a distant goal; optimistic initial values do.
            "initial_q": 1.0,
            "epsilon_start": 0.1,
            "epsilon_end": 0.01,
            "epsilon_span": duration_settings["steps"] // 2,
            "learning_rate": 0.9,
            "learning_rate_decay": _round_to_two_digits(0.02 / scale**2),
        }
    return {}


def _get_duration_settings(steps: float) -> dict[str, float]:
    return {"steps": int(_round_to_two_digits(steps)), "evaluate_every": int(_round_to_two_digits(steps) / 40)}


def _round_to_two_digits(value: float) -> float:
    return float(f"{value:.2g}")
