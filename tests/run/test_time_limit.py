"""The default time limit cuts only episodes that do not end, and a score that includes a cut episode says so."""

import json
import warnings
from pathlib import Path

import gymnasium as gym
import pytest

import rltui
from rltui.run.config import Budget, create_config
from rltui.run.run import Run
from rltui.run.training_loop import TrainingLoop
from tests.support.commands import run_in_process
from tests.support.runs import compute_fingerprint, make_default_config, save_and_resume, train_run


class FixedLengthEnv(gym.Env):
    """Every step costs 1. The episode ends after `length` steps, by truncation or termination."""

    def __init__(self, length, truncates=True):
        self.observation_space, self.action_space = gym.spaces.Discrete(1), gym.spaces.Discrete(2)
        self.length, self.truncates = length, truncates

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.step_count = 0
        return 0, {}

    def step(self, action):
        self.step_count += 1
        is_last = self.step_count == self.length
        return 0, -1.0, is_last and not self.truncates, is_last and self.truncates, {}


class SurvivalEnv(FixedLengthEnv):
    """Action 1 ends the episode, so a random policy never finds the time limit."""

    def step(self, action):
        observation, _, _, truncated, info = super().step(action)
        return observation, float(action == 0), bool(action == 1), truncated, info


@pytest.mark.parametrize(("length", "truncates"), [(1000, True), (1440, True), (8760, False)])
def test_episode_that_ends_by_itself_is_not_cut(length, truncates):
    agent = rltui.train(lambda: FixedLengthEnv(length, truncates), "q-learning", steps=10)
    with warnings.catch_warnings(action="error"):
        assert agent.evaluate(episodes=2) == -length


def test_long_episode_is_not_solved_by_its_first_thousand_steps():
    agent = rltui.train(lambda: FixedLengthEnv(1440), "q-learning", steps=12_000, solved_at=-1200, until_solved=True)
    assert agent.steps == 12_000
    assert {result.value for result in agent.history.evaluations} == {-1440}
    assert agent.history.episodes.lengths[-1] == 1440


def test_very_long_episode_is_scored_whole_in_training():
    def make_env():
        return FixedLengthEnv(21_000)

    agent = rltui.train(make_env, "q-learning", steps=25_000, params={"evaluate_every": 12_500})
    assert [result.value for result in agent.history.evaluations] == [-21_000, -21_000]


def test_short_evaluation_allows_the_longest_episode_of_a_saved_agent(monkeypatch):
    monkeypatch.setattr("rltui.run.evaluation.MIN_LOOKAHEAD_STEPS", 1)

    def make_env():
        return FixedLengthEnv(1200)

    agent = rltui.train(make_env, "q-learning", steps=10, params={"evaluate_every": 1000})
    assert agent.score == -1200
    agent.save("agent.safetensors")
    assert agent.evaluate(episodes=1) == rltui.load("agent.safetensors", env=make_env).evaluate(episodes=1) == -1200


def test_limit_that_only_a_good_policy_reaches_is_found():
    agent = rltui.train(lambda: SurvivalEnv(1500), "q-learning", steps=200)
    assert agent.evaluate(episodes=2) == 1500


@pytest.mark.parametrize("algorithm", ["monte-carlo", "reinforce"])
def test_extended_time_limit_is_saved_and_resumed(algorithm):
    def make_env():
        return FixedLengthEnv(1100)

    params = {"width": 2, "layers": 0} if algorithm == "reinforce" else {}
    config = make_default_config(make_env, algorithm, steps=3400, evaluate_every=1700, **params)
    resumed, uninterrupted = save_and_resume(train_run(config, 2050), make_env), train_run(config)
    TrainingLoop(resumed).run_to_end()
    assert resumed.get_history().episodes.lengths.tolist() == [1000, 1100, 1100]
    assert compute_fingerprint(resumed) == compute_fingerprint(uninterrupted)


def test_score_of_an_endless_episode_is_marked_as_cut():
    agent = rltui.train(lambda: FixedLengthEnv(None), "q-learning", steps=10)
    with pytest.warns(UserWarning, match="cut at 1,000 steps"):
        assert agent.evaluate(episodes=2) == -1000


def test_commands_mark_a_cut_exact_score():
    _, output, _ = run_in_process("train", "CliffWalking", "q-learning", "--steps", 1, "--save", "agent")
    assert "(exact, cut at 1,000 steps)" in output
    assert json.loads(run_in_process("eval", "agent", "--json")[1])["cut_at"] == 1000
    assert json.loads(run_in_process("train", "CliffWalking", "q-learning", "--json")[1])["cut_at"] is None


def test_environments_own_time_limit_is_not_marked():
    run = Run(create_config("MountainCar-v0", "q-learning", budget=Budget(1)))
    assert (run.evaluate_policy().value, run.evaluate_policy().cut_at) == (-200, None)


@pytest.mark.parametrize("factory", [lambda: FixedLengthEnv(None), lambda **_: gym.make("MountainCar-v0")])
def test_max_episode_steps_applies_to_a_class_or_factory(factory):
    agent = rltui.train(factory, "q-learning", steps=10, env_args={"max_episode_steps": 250})
    with warnings.catch_warnings(action="error"):
        assert agent.evaluate(episodes=2) == -250


def test_long_maze_is_not_cut_before_its_goal():
    rows = [row for turn in range(25) for row in ("." * 60, ("." + "#" * 59)[:: 1 if turn % 2 else -1])][:-1]
    Path("maze.txt").write_text("\n".join(["S" + rows[0][1:], *rows[1:-1], rows[-1][:-1] + "G"]))
    arguments = {"steps": 2000, "env_args": {"map": "maze.txt"}}
    assert rltui.train("GridWorld", "value-iteration", **arguments).score == 1
