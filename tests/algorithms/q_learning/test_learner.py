import gymnasium as gym
import numpy as np
import pytest

from rltui.run.config import Budget
from rltui.run.run import Run
from rltui.run.training_loop import TrainingLoop
from tests.support import toys
from tests.support.runs import GREEDY_PARAMS, make_default_config, train_run
from tests.support.toys import ScriptedStep


def train_q_table(*script, **settings):
    """Return Q[:2] after training on `script`. Initially Q(0, 1) = 2 and Q(1, 0) = 10 are the greedy entries."""
    settings = GREEDY_PARAMS | {"learning_rate": 0.5, "gamma": 0.9} | settings
    run = Run(make_default_config(lambda: toys.ScriptedEnv(*script), "q-learning", steps=len(script), **settings))
    run.learner.q[:2] = [[1, 2], [10, 4]]
    TrainingLoop(run).run_to_end()
    return run.learner.q[:2]


@pytest.mark.parametrize(
    ("transition", "settings", "target"),
    [
        pytest.param(ScriptedStep(1, 3), {}, 3 + 0.9 * 10, id="non-terminal"),
        pytest.param(ScriptedStep(1, 3, terminated=True), {}, 3, id="terminated"),
        pytest.param(ScriptedStep(1, 3, truncated=True), {}, 3 + 0.9 * 10, id="truncated"),
        pytest.param(ScriptedStep(1, 3, True, True), {}, 3, id="terminated and truncated"),
        pytest.param(ScriptedStep(1, 3, action_mask=(0, 1)), {}, 3 + 0.9 * 4, id="greedy action masked"),
        pytest.param(ScriptedStep(1, 3, action_mask=(0, 1)), {"action_mask": False}, 3 + 0.9 * 10, id="mask disabled"),
        pytest.param(
            ScriptedStep(1, 3, terminated=True), {"termination_penalty": 20}, -17, id="penalty on termination"
        ),
        pytest.param(
            ScriptedStep(1, 3, truncated=True), {"termination_penalty": 20}, 12, id="no penalty on truncation"
        ),
    ],
)
def test_update_moves_one_entry_halfway_to_td_target(transition, settings, target):
    np.testing.assert_allclose(train_q_table(transition, **settings), [[1, (2 + target) / 2], [10, 4]])


def test_update_bootstraps_from_previously_updated_value():
    # Q(0, 1) becomes 7, so Q(1, 0) moves from 10 towards -1 + 0.9 × 7 = 5.3.
    np.testing.assert_allclose(train_q_table(ScriptedStep(1, 3), ScriptedStep(0, -1)), [[1, 7], [7.65, 4]])


def test_harmonic_step_size_averages_td_targets():
    table = train_q_table(
        ScriptedStep(0, 3), ScriptedStep(0, 8), ScriptedStep(0, 4), gamma=0, learning_rate=1, learning_rate_decay=1
    )
    assert table[0, 1] == pytest.approx(5)


def test_run_matches_textbook_update_on_logged_gymnasium_transitions():
    transitions = []

    class TransitionLogger(gym.Wrapper):
        def step(self, action):
            state = self.unwrapped.s
            outcome = super().step(action)
            transitions.append((state, action, *outcome[:3]))
            return outcome

    def make_env():
        return TransitionLogger(gym.make("FrozenLake-v1", max_episode_steps=12, reward_schedule=(1, -1, -0.1)))

    run = Run(make_default_config(make_env, "q-learning", steps=2000, learning_rate=0.3, gamma=0.95, initial_q=0.5))
    transitions.clear()
    TrainingLoop(run).run_to_end()
    q = np.full((16, 4), 0.5)
    for state, action, next_state, reward, terminated in transitions:
        q[state, action] += 0.3 * (reward + (0 if terminated else 0.95 * q[next_state].max()) - q[state, action])
    assert len(transitions) == 2000
    np.testing.assert_allclose(run.learner.q, q, atol=1e-12)


@pytest.mark.parametrize(
    ("env", "settings", "value"),
    [
        pytest.param(toys.make_time_limited_env, {}, 10, id="TimeLimit wrapper"),
        pytest.param(toys.OneState, {}, 10, id="default time limit"),
        pytest.param(toys.OneState, {"episode_limit": 2}, 10, id="episode_limit"),
        pytest.param(lambda: toys.OneState(terminal=True), {}, 1, id="terminated"),
    ],
)
def test_bootstrapping_stops_only_on_termination(env, settings, value):
    run = train_run(make_default_config(env, "q-learning", steps=2000, gamma=0.9, learning_rate=0.5, **settings))
    assert run.episodes > 0
    np.testing.assert_allclose(run.learner.q, value)


def test_history_excludes_termination_penalty():
    run = train_run(make_default_config("CartPole-v1", "q-learning", termination_penalty=100))
    episodes = run.get_history().episodes
    assert len(episodes.lengths) > 5
    assert episodes.mean_returns.tolist() == episodes.lengths.tolist()


def test_episode_budget_stops_at_episode_boundary():
    run = Run(make_default_config(toys.make_time_limited_env, "q-learning"))
    TrainingLoop(run).advance(Budget(episodes=41))
    assert (run.episodes, run.steps) == (41, 123)
