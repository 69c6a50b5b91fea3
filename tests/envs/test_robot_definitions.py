"""The definitions of the MuJoCo tasks and BipedalWalker agree with Gymnasium's environments."""

import gymnasium as gym
import numpy as np
import pytest

from rltui import registry
from rltui.envs.frame_capture import capture_frame
from rltui.envs.lookup import make_env
from rltui.envs.task_factory import make_task

ENV_IDS = ["BipedalWalker-v3", "Hopper-v5", "HalfCheetah-v5", "Walker2d-v5", "Reacher-v5", "Pusher-v5"]


@pytest.mark.parametrize("env_id", ENV_IDS)
def test_definition_matches_environment(env_id, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # MuJoCo writes warnings to a file in the working directory.
    definition = registry.get_env_definitions()[env_id]
    pytest.importorskip(definition.extra[0])
    with gym.make(env_id) as env:
        observation, _ = env.reset(seed=0)
        (action_count,) = env.action_space.shape
        assert definition.steps_per_second == env.metadata["render_fps"]
    assert definition.shape_label == f"{len(observation)}→{action_count}"
    assert len({axis.name for axis in definition.axes}) == len(observation)
    assert len(set(definition.action_names)) == action_count
    low, high = np.transpose([(axis.low, axis.high) for axis in definition.axes])
    margin = 0.1 * (high - low)
    assert np.all((low - margin <= observation) & (observation <= high + margin))


def test_bipedal_walker_episode_is_independent_of_earlier_episodes():
    pytest.importorskip("Box2D")

    def run_episode(env, seed):
        env.reset(seed=seed)
        return [env.step(action)[0].tolist() for action in np.random.default_rng(seed).uniform(-1, 1, (60, 4))]

    definition = registry.get_env_definitions()["BipedalWalker-v3"]
    reused_env = make_env(definition, {})
    for seed in range(8):
        assert run_episode(reused_env, seed) == run_episode(gym.make("BipedalWalker-v3"), seed)
    task = make_task(definition, {}, False)
    assert (task.reward_threshold, task.max_episode_steps) == (300, 1600)
    assert capture_frame(reused_env).model.terrain is not None
    assert make_task(definition, {"hardcore": True}, False).reward_threshold is None
