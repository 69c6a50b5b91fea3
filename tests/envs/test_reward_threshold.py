"""A reward threshold holds only for the task that it was set for."""

import json

import gymnasium as gym
import pytest
from gymnasium import wrappers

import rltui
from rltui.run.config import create_config
from rltui.run.run import Run
from tests.support.commands import run_in_process


class GoalBonus(gym.Wrapper):
    def step(self, action):
        observation, reward, terminated, truncated, info = self.env.step(action)
        return observation, reward + 100 * terminated, terminated, truncated, info


def make_modified(env_id, **attributes):
    env = gym.make(env_id)
    env.reset(seed=1)
    vars(env.unwrapped).update(attributes)
    return env


def create_task(env, **env_args):
    return Run(create_config(env, "q-learning", env_args=env_args)).task


@pytest.mark.parametrize(
    ("env", "env_args", "cause"),
    [
        (lambda: wrappers.TransformReward(gym.make("MountainCar-v0"), lambda r: r / 10), {}, "TransformReward"),
        (lambda: wrappers.FlattenObservation(GoalBonus(gym.make("MountainCar-v0"))), {}, "GoalBonus"),
        (lambda: gym.make("MountainCar-v0", max_episode_steps=50), {}, "max_episode_steps"),
        (lambda: gym.make("FrozenLake-v1", is_slippery=False), {}, "is_slippery"),
        ("Taxi-v4", {"is_rainy": True, "fickle_passenger": True}, "the argument"),
        ("MountainCar-v0", {"goal_velocity": 0.04}, "goal_velocity"),
        ("gymnasium:CartPole-v1", {"sutton_barto_reward": True}, "sutton_barto_reward"),
        ("GridWorld", {"map": "S.#G\n..#."}, "no goal can be reached"),
        ("GridWorld", {"map": "S..P\n...."}, "no goal can be reached"),
        ("FrozenLake-v1", {"desc": ["SFH", "FHG"]}, "no goal can be reached"),
        ("CliffWalking-v1", {"max_episode_steps": 12}, "within 12 steps"),
        ("CliffWalking-v1", {"max_episode_steps": 13}, "no more than waiting"),
        (lambda: make_modified("CartPole-v1", gravity=0.0), {}, "the attribute gravity"),
        (lambda: make_modified("Acrobot-v1", LINK_MASS_2=0.1), {}, "the attribute LINK_MASS_2"),
        (
            lambda: make_modified("FrozenLake-v1", P=gym.make("FrozenLake-v1", is_slippery=False).unwrapped.P),
            {},
            "the attribute P",
        ),
    ],
)
def test_changed_task_has_no_threshold(env, env_args, cause):
    task = create_task(env, **env_args)
    assert task.reward_threshold is None
    assert cause in task.missing_threshold_reason


@pytest.mark.parametrize(
    ("env", "env_args", "expected"),
    [
        (lambda: wrappers.RecordEpisodeStatistics(gym.make("MountainCar-v0")), {}, -110),
        (
            lambda: wrappers.FrameStackObservation(wrappers.NormalizeObservation(gym.make("MountainCar-v0")), 2),
            {},
            -110,
        ),
        (lambda: gym.make("FrozenLake-v1", map_name="4x4", is_slippery=True), {}, 0.7),
        ("MountainCar-v0", {"goal_velocity": 0.0, "max_episode_steps": 200}, -110),
        ("CliffWalking-v1", {"max_episode_steps": 14}, -13.9),
        (lambda: make_modified("FrozenLake-v1"), {}, 0.7),
        (lambda: make_modified("LunarLander-v3"), {}, 200),
        ("GridWorld", {"map": "step = -1\nx = 0 end\nS.x\n..."}, -2.14),
    ],
)
def test_equivalent_or_solvable_task_has_a_threshold(env, env_args, expected):
    assert create_task(env, **env_args).reward_threshold == expected


@pytest.mark.parametrize("time_limit", [6, 7, 10])
def test_waiting_for_a_short_time_limit_does_not_solve_a_task(time_limit):
    task = create_task("Taxi-v4", max_episode_steps=time_limit)
    assert not task.is_solved_by(-time_limit)
    assert task.is_solved_by(task.mdp.compute_optimal_return(time_limit))


def test_registered_variant_keeps_its_threshold():
    assert Run(create_config("LunarLander-v3", "sac", env_args={"continuous": True})).task.reward_threshold == 200


def test_until_solved_uses_the_whole_budget_and_says_why():
    def make_env():
        return wrappers.TransformReward(gym.make("MountainCar-v0"), lambda reward: reward / 10)

    with pytest.warns(UserWarning, match="TransformReward changes the task"):
        agent = rltui.train(make_env, "q-learning", steps=900, until_solved=True, params={"evaluate_every": 300})
    assert agent.steps == 900


@pytest.mark.parametrize("option", ["max_episode_steps=400", "sutton_barto_reward=true"])
def test_eval_ignores_a_files_own_threshold_for_a_changed_task(option):
    arguments = ("--env-arg", option, "--solved-at=-5", "--steps", 10, "--save", "agent", "--json")
    assert json.loads(run_in_process("train", "CartPole", "q-learning", *arguments)[1])["solved"]
    assert not json.loads(run_in_process("eval", "agent", "--json")[1])["solved"]
