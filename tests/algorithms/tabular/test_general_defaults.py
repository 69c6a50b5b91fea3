"""Bins that follow the visited observations, and centering in continuing tasks."""

import gymnasium as gym
import numpy as np
import pytest

import rltui
from rltui.algorithms.tabular import centering
from rltui.algorithms.tabular.adaptive_grid import fit_grid
from rltui.core.actions import Actions
from rltui.core.spaces import Axis, Spaces
from rltui.policies.features.discretizer import Grid
from rltui.run.config import Budget, create_config
from rltui.run.training_loop import TrainingLoop
from tests.support.runs import compute_fingerprint, save_and_resume, train_run
from tests.support.toys import OneState


class RampEnv(gym.Env):
    """The observation counts to 400, far beyond its bounds and the first 150 steps. Action 1 pays from 300 on."""

    observation_space, action_space = gym.spaces.Box(0, 1, (1,), np.float64), gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        self.position = 0
        return np.zeros(1), {}

    def step(self, action):
        reward = float(action == (self.position >= 300))
        self.position += 1
        return np.array([float(self.position)]), reward, self.position == 400, False, {}


class CostEnv(OneState):
    """Never terminates. Action 0 costs 20, and each further action 1 more."""

    def step(self, action):
        return 0, -20.0 - action, False, False, {}


@pytest.mark.parametrize("algorithm", ["q-learning", "double-q", "dyna-q", "sarsa-lambda", "monte-carlo", "tile-sarsa"])
def test_bins_follow_the_visited_range_and_resume(algorithm):
    config = create_config(RampEnv, algorithm, budget=Budget(3000), params={"gamma": 0.0, "evaluate_every": 3000})
    run, resumed = train_run(config), save_and_resume(train_run(config, 700), RampEnv)
    TrainingLoop(resumed).run_to_end()
    assert compute_fingerprint(resumed) == compute_fingerprint(run)
    assert run.learner.grid.get_bin_edges(0)[[0, -1]] == pytest.approx([0, 400], abs=40)
    assert run.latest_evaluation.value > 370


@pytest.mark.parametrize(
    ("bins", "high", "steps", "is_moved"),
    [(24, 30, 10**5, False), (24, 10, 10**5, True), (24, 10, 512, False), (8, 10, 10**5, False), (8, 1, 512, True)],
)
def test_range_shrinks_only_if_little_of_it_is_visited(bins, high, steps, is_moved):
    spaces = Spaces((Axis("x", 0, 100),), Actions("discrete", ("a",), (0,), (0,)))
    assert (fit_grid(Grid.of(spaces, bins), spaces, np.linspace(0, high, 50)[:, None], steps) is not None) == is_moved


def test_explicit_ranges_are_kept():
    run = train_run(create_config(RampEnv, "q-learning", budget=Budget(600), params={"ranges": [[0, 10]]}))
    assert run.learner.grid.get_bin_edges(0)[[0, -1]].tolist() == [0, 10]


@pytest.mark.parametrize("algorithm", ["q-learning", "double-q", "tile-sarsa"])
def test_centering_reaches_the_true_values_of_a_continuing_task(algorithm, monkeypatch):
    monkeypatch.setattr(centering, "FIRST_CENTERING_STEP", 0)
    params = {"gamma": 0.9999, "learning_rate": 0.02, "epsilon": 0.02}
    arguments = {"steps": 8192, "env_args": {"max_episode_steps": 100}}
    centered, plain = (
        rltui.train(CostEnv, algorithm, params=params | {"center_values": value}, **arguments)
        for value in (True, False)
    )
    assert centered.action_values(0).max() == pytest.approx(-20 / (1 - 0.9999), rel=0.05)
    assert plain.action_values(0).max() > -20_000


@pytest.mark.parametrize(("reward", "terminated"), [(-1.0, False), (5.0, True)])
def test_centering_leaves_constant_rewards_and_episodic_tasks(reward, terminated):
    totals = centering.create_totals(True)
    centering.record_transition(totals, 3.0, -1.0, False)
    centering.record_transition(totals, 3.0, reward, terminated)
    assert centering.take_value_shift(totals, 10**6, 0.9) == 0
