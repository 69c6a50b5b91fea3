"""Conversion of agent files from earlier formats. This is the only module that knows their key names."""

import json
import re
from typing import Any

import numpy as np

from rltui.core.spaces import Array
from rltui.envs.grid_world.maps import migrate_embedded_map

_FORMAT_1_RECORD_KEYS = {
    "token": "run_id",
    "solved_at": "reward_threshold",
    "script": "scheduled_changes",
    "score": "latest_evaluation",
    "full_score": "full_evaluation",
    "scores": "evaluations",
    "best": "best_checkpoint",
    "policy": "policy_kind",
    "made_with": "versions",
}
_FORMAT_1_PREFIXES = {"world": "env", "start": "initial_policy"}
# These three map each dot-separated part of an array's key.
_FORMAT_1_POLICY_PARTS = {"tries": "visit_counts", "allowed": "action_masks"}
_FORMAT_1_ENV_PARTS = {
    "copies": "batched_env",
    "engine": "backend",
    "batch": "buffers",
    "random": "rng_state",
    "totals": "episode_returns",
    "lengths": "episode_lengths",
    "ledger": "metrics.statistics",
    "trail": "observation_reservoir",
}
_FORMAT_1_LEARNER_PARTS = _FORMAT_1_POLICY_PARTS | {
    "bits": "rng_state",
    # Tabular learners and planners.
    "planned": "next_action",
    "pair": "q_tables",
    "strengths": "eligibilities",
    "known": "visited_pairs",
    "known_count": "visited_count",
    "swept": "has_swept",
    "sweeps": "evaluation_sweep_count",
    # Buffers.
    "buffer": "replay_buffer",
    "rollout": "rollout_buffer",
    "ring": "arrays",
    "ticks": "num_vector_steps",
    "endings": "step_statuses",
    # Networks and optimizers.
    "numbers": "array",
    "online": "q_network",
    "target": "target_network",
    "targets": "target_critics",
    "log_spread": "log_std",
    "optimiser": "optimizer",
    "for_actor": "actor_optimizer",
    "for_critics": "critic_optimizer",
    "means": "exp_avg",
    "squares": "exp_avg_sq",
    "counts": "step_counts",
    # Counters of the deep learners.
    "holding": "repeat_steps_left",
    "updates_owed": "pending_gradient_steps",
    "copied_at": "last_target_sync",
    "log_factor": "log_alpha_scale",
}
_FORMAT_1_LEARNER_KEYS = {"updates": "update_count", "episode.updates": "episode.update_counts"}
_UNRECORDED_EVALUATION_FIELDS = (0.0, None, 0)  # std, cut_at and longest_episode.
# Format 1 began its gauges and buckets with the loss sum, the loss count and ε.
_FORMAT_1_GAUGE_ORDER = [2, 0, 1]
_FORMAT_1_BUCKET_COLUMN_ORDER = [3, 4, 5, 6, 7, 8, *_FORMAT_1_GAUGE_ORDER]


def migrate_record(record: Any, version: int) -> Any:
    """Convert `record`, from a file of format `version`, as far as is possible without its arrays."""
    if version != 1:
        return record
    record = {_FORMAT_1_RECORD_KEYS.get(key, key): value for key, value in record.items()}
    for key in ("latest_evaluation", "full_evaluation", "first_solved"):
        record[key] = record[key] and [*record[key], *_UNRECORDED_EVALUATION_FIELDS]
    record["evaluations"] = [[*result, *_UNRECORDED_EVALUATION_FIELDS] for result in record["evaluations"]]
    return record | {
        "max_episode_steps": 0,
        "evaluation_steps": [0, 0, 0],
        "env_args": migrate_embedded_map(record["env"], record["env_args"]),
    }


def migrate_file(record: Any, arrays: dict[str, Array], version: int) -> tuple[Any, dict[str, Array]]:
    """Convert the `record` and `arrays` of a file of format `version` to the current format."""
    if version != 1:
        return record, arrays
    record = migrate_record(record, version)
    arrays = {_migrate_format_1_key(key, bool(record["plugin"])): array for key, array in arrays.items()}
    gauges, buckets = "env.metrics.statistics.gauges", "env.metrics.statistics.buckets"
    arrays[gauges] = arrays[gauges][_FORMAT_1_GAUGE_ORDER]
    arrays[buckets] = arrays[buckets][:, _FORMAT_1_BUCKET_COLUMN_ORDER]
    arrays["env.metrics.names"] = np.frombuffer(json.dumps(["train/loss"]).encode(), np.uint8)
    if record["algorithm"] == "double-q":  # Each table had about half of the updates.
        arrays["learner.update_counts"] = np.stack([arrays["learner.visit_counts"] // 2] * 2)
    if record["algorithm"] == "sac":
        arrays["learner.update_count"] = np.array(0)
    if record["algorithm"] == "reinforce":  # No steps were carried over from an earlier rollout.
        num_envs = len(arrays["learner.actions"])
        arrays["learner.rollout_buffer.first_unused_rows"] = np.zeros(num_envs, np.int64)
        arrays["learner.rollout_buffer.log_probs"] = np.zeros((0, num_envs), np.float32)
    # Format 1 did not record whether masks were used, but every stored mask is all ones if they were not.
    masks = [array for key, array in arrays.items() if key.endswith((".masks", "policy.action_masks"))]
    return record | {"masked": not all(mask.all() for mask in masks)}, arrays


def _migrate_format_1_key(key: str, is_plugin: bool) -> str:
    prefix, _, name = key.partition(".")
    if prefix == "learner" and is_plugin:
        name = re.sub(r"\.bits$", ".rng_state", name)  # Every other key is the plugin's own attribute name.
    elif prefix == "learner":
        name = _FORMAT_1_LEARNER_KEYS.get(name) or _rename_parts(name, _FORMAT_1_LEARNER_PARTS)
    else:
        name = _rename_parts(name, _FORMAT_1_ENV_PARTS if prefix == "world" else _FORMAT_1_POLICY_PARTS)
    return f"{_FORMAT_1_PREFIXES.get(prefix, prefix)}.{name}"


def _rename_parts(key: str, new_names: dict[str, str]) -> str:
    return ".".join(new_names.get(part, part) for part in key.split("."))
