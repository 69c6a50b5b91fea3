"""Adjustment of a general preset to the user's budget and environment."""

from typing import Any

from rltui.core.settings import SettingValues

# Settings that count steps, and that a preset chooses in proportion to its budget.
SCHEDULE_SETTINGS = ("epsilon_span", "learning_rate_half_life", "evaluate_every")
MAX_STRETCH = 20  # A far larger budget means "until it is solved", and must not keep exploring at random.
MIN_EVALUATION_INTERVAL = 100
MAX_BUFFER_BYTES = 200 * 10**6


def scale_schedules(values: SettingValues, factor: float) -> dict[str, Any]:
    """Return `values` with every schedule `factor` times as long."""
    factor = min(factor, MAX_STRETCH)
    scaled = {name: max(round(values[name] * factor), 1) for name in SCHEDULE_SETTINGS if values.get(name)}
    if "evaluate_every" in scaled:
        scaled["evaluate_every"] = max(scaled["evaluate_every"], MIN_EVALUATION_INTERVAL)
    if "warmup" in values and factor < 1:
        scaled["warmup"] = round(values["warmup"] * factor)
    return {**values, **scaled}


def limit_buffer_size(values: SettingValues, observation_size: int) -> dict[str, Any]:
    """Return `values` with a replay buffer that stays small in memory and on disk. A step holds two observations."""
    if "buffer_size" not in values:
        return dict(values)
    return {**values, "buffer_size": min(values["buffer_size"], MAX_BUFFER_BYTES // (8 * observation_size))}


def set_env_count(values: SettingValues, num_envs: int) -> dict[str, Any]:
    """Return `values` for `num_envs` parallel environments, with the same number of steps for each update."""
    ratio, scaled = num_envs / values["copies"], {"copies": num_envs}
    if "rollout" in values:
        scaled["rollout"] = min(max(round(values["rollout"] / ratio), 1), 4096)
    if "updates_per_tick" in values:
        return {**values, **scaled, "updates_per_tick": min(max(values["updates_per_tick"] * ratio, 0.01), 64)}
    return {**values, **scaled}
