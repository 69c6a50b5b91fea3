from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import rltui
from tests.support import toys
from tests.support.runs import (
    SMALL_PARAMS,
    TABULAR_AND_DEEP_ALGORITHMS,
    make_default_config,
    make_small_config,
    train_run,
)

parametrize_algorithms = pytest.mark.parametrize("algorithm", TABULAR_AND_DEEP_ALGORITHMS)
OBSERVATIONS = np.random.default_rng(0).uniform(-0.1, 0.1, (20, 4)).astype(np.float32)


def train_small_agent(algorithm="q-learning", steps=300, **options):
    return rltui.train("CartPole-v1", algorithm, steps=steps, params=SMALL_PARAMS[algorithm], **options)


def get_action_values(agent):
    return [agent.action_values(observation).tolist() for observation in OBSERVATIONS]


def test_agent_trained_until_solved_reaches_goal_in_gymnasium():
    params = {"learning_rate": 0.5, "gamma": 0.9, "epsilon": 1.0, "initial_q": 0, "evaluate_every": 5000}
    env_args = {"is_slippery": False}
    agent = rltui.train("frozenlake", "q-learning", steps=10**7, params=params, env_args=env_args, until_solved=True)
    env = gym.make("FrozenLake-v1", **env_args)
    state, rewards = env.reset(seed=0)[0], []
    for _ in range(6):
        state, reward, *_ = env.step(agent.act(state))
        rewards.append(reward)
    assert rewards == [0, 0, 0, 0, 0, 1]
    assert agent.score == 1
    assert agent.steps < 100_000


def test_action_values_converge_to_discounted_return():
    params = {"learning_rate": 1, "learning_rate_decay": 0, "gamma": 0.9, "epsilon": 1.0}
    agent = rltui.train("FrozenLake-v1", "q-learning", steps=100_000, params=params, env_args={"is_slippery": False})
    assert agent.action_values(0) == pytest.approx([0.9**6, 0.9**5, 0.9**5, 0.9**6])


@parametrize_algorithms
def test_loaded_agent_acts_evaluates_and_trains_like_original(algorithm):
    agent = train_small_agent(algorithm, seed=3)
    loaded = rltui.load(agent.save("pole.safetensors"))
    assert get_action_values(loaded) == get_action_values(agent)
    assert [loaded.act(observation) for observation in OBSERVATIONS] == np.argmax(
        get_action_values(agent), axis=1
    ).tolist()
    assert (loaded.steps, loaded.episodes, loaded.params) == (300, agent.episodes, agent.params)
    assert loaded.evaluate(20, seed=1) == agent.evaluate(20, seed=1)
    assert loaded.score == agent.score
    assert get_action_values(loaded.train(steps=150)) == get_action_values(train_small_agent(algorithm, 450, seed=3))


def test_param_changes_on_continued_training_are_logged():
    agent = rltui.load(train_small_agent().save("pole.safetensors")).train(steps=10, params={"gamma": 0.5})
    assert [(change.steps, change.name, change.value) for change in agent.history.changes] == [(300, "gamma", 0.5)]
    assert rltui.load(agent.save("pole.safetensors")).params["gamma"] == 0.5


def test_best_checkpoint_has_highest_evaluation_score():
    config = make_default_config("FrozenLake-v1", "q-learning", steps=50_000, learning_rate=0.9, evaluate_every=500)
    run = train_run(config)
    path = rltui.Agent(run).save("lake.safetensors")
    scores = [evaluation.value for evaluation in run.get_history().evaluations]
    assert rltui.load(path, checkpoint="best").score == max(scores) > scores[-1] == rltui.load(path).score


def test_mask_overrides_greedy_action():
    agent = train_small_agent()
    assert [agent.act(OBSERVATIONS[0], mask=mask) for mask in ([1, 0], [False, True])] == [0, 1]


def test_load_warns_if_active_episode_cannot_be_restored():
    class ShiftedSeedEnv(toys.RandomWalkEnv):
        def reset(self, *, seed=None, options=None):
            return super().reset(seed=(seed or 0) + 1)

    path = rltui.Agent(train_run(make_small_config(toys.RandomWalkEnv, steps=30))).save("random_walk.safetensors")
    with pytest.warns(UserWarning, match="a new one starts"):
        assert rltui.load(path, env=ShiftedSeedEnv).train(steps=5).steps == 35


def test_replacing_different_agent_requires_overwrite():
    path, other = train_small_agent().save("pole.safetensors"), train_small_agent(seed=1)
    with pytest.raises(rltui.InputError, match="overwrite=True"):
        other.save(path)
    assert get_action_values(rltui.load(other.save(path, overwrite=True))) == get_action_values(other)
    assert path == Path("pole.safetensors").absolute()


def test_env_instance_is_rejected_in_favor_of_factory():
    with pytest.raises(rltui.InputError, match=r"function|factory"):
        rltui.train(gym.make("CartPole-v1"), "q-learning")


@pytest.mark.parametrize(
    ("invalid_call", "message"),
    [
        (lambda agent: agent.act([0.0, 0.0]), "4 number"),
        (lambda agent: agent.act((OBSERVATIONS[0], {})), "4 number"),
        (lambda agent: agent.act([0, 0, np.nan, 0]), "angle"),
        (lambda agent: agent.act(OBSERVATIONS[0], mask=[0, 0]), "mask"),
        (lambda agent: agent.act(OBSERVATIONS[0], mask=[1, 1, 1]), "mask"),
        (lambda agent: agent.evaluate(0), "episodes"),
        (lambda agent: agent.train(steps=-5), "steps"),
        (lambda _: train_small_agent(seed=-1), "seed"),
        (lambda _: rltui.train("CartPole-v1", "dqn", params={"steps": 5}), "steps"),
        (lambda _: rltui.train(toys.OneState, "q-learning", until_solved=True), "solved"),
        (lambda _: rltui.load("missing.safetensors"), "missing.safetensors"),
        (lambda agent: rltui.load(agent.save("pole.safetensors"), checkpoint="worst"), "checkpoint"),
    ],
)
def test_invalid_argument_raises_input_error_naming_the_cause(invalid_call, message):
    with pytest.raises(rltui.InputError, match=message):
        invalid_call(train_small_agent(steps=10))
