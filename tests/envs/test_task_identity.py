"""Training, evaluation and replay use the task that the user named, and the same instance of it."""

import random

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec

import rltui
from rltui.envs.construction_seed import seed_construction
from rltui.run.config import create_config
from tests.support.toys import OneState


def test_random_frozen_lake_map_follows_the_seed_and_is_saved():
    agents = [rltui.train("FrozenLake-v1", "q-learning", seed=3, steps=3000, env_args={"map_name": None}) for _ in "ab"]
    loaded = rltui.load(agents[0].save("agent.safetensors"))
    maps = [create_config("FrozenLake-v1", "sarsa", seed=seed, env_args={"map_name": None}).env_args for seed in (3, 4)]

    assert maps[0] != maps[1]
    assert agents[0].score == agents[1].score == loaded.evaluate()
    np.testing.assert_array_equal(*(agent.get_evaluator().task.mdp.next_states for agent in (agents[0], loaded)))


@pytest.mark.parametrize(
    "draw_reward",
    [random.random, np.random.rand, lambda: OneState().np_random.random(), lambda: np.random.default_rng().random()],
    ids=["random", "numpy", "gymnasium", "default_rng"],
)
def test_random_constructor_gives_every_instance_the_same_task(draw_reward):
    global_states = random.getstate(), np.random.get_state()[1].tolist()
    agent = rltui.train(lambda: OneState(draw_reward(), terminal=True), "q-learning", steps=5)
    assert agent.evaluate(episodes=1) == agent.evaluate(episodes=1, seed=1) == agent.history.episodes.mean_returns[0]
    assert (random.getstate(), np.random.get_state()[1].tolist()) == global_states


def test_unseeded_generator_is_independent_after_construction():
    generators = []
    for _ in range(2):
        with seed_construction():
            generators.append(np.random.default_rng())
            assert np.random.default_rng(7).random() == np.random.Generator(np.random.PCG64(7)).random()
    assert generators[0].random() != generators[1].random()


@pytest.mark.parametrize(
    ("env_id", "name"), [("GridWorld-v0",) * 2, ("GridWorld-v0", "gridworld"), ("CartPole-v1",) * 2]
)
def test_users_registration_takes_precedence(env_id, name, monkeypatch):
    monkeypatch.setitem(gym.registry, env_id, EnvSpec(env_id, lambda: OneState(7.0, terminal=True)))
    assert rltui.train(name, "q-learning", steps=5).evaluate(episodes=1) == 7
    assert create_config("rltui/GridWorld-v0", "q-learning").definition.built_in


def test_saved_agent_is_not_evaluated_on_a_built_in_with_a_similar_id():
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(gym.registry, "GridWorld-v0", EnvSpec("GridWorld-v0", lambda: OneState(terminal=True)))
        path = rltui.train("GridWorld-v0", "q-learning", steps=5).save("agent.safetensors")
    with pytest.raises(rltui.InputError, match="GridWorld-v0, which is not registered"):
        rltui.load(path).evaluate()


@pytest.mark.parametrize(
    "space",
    [
        spaces.Sequence(spaces.Discrete(2)),
        spaces.OneOf([spaces.Discrete(2), spaces.Discrete(3)]),
        spaces.Graph(spaces.Discrete(2), None),
    ],
    ids=lambda space: type(space).__name__,
)
def test_unsupported_part_of_an_observation_is_refused_by_name(space):
    def make_env():
        observation_space = spaces.Dict(state=spaces.Discrete(1), queue=space)
        return gym.wrappers.TransformObservation(OneState(), lambda _: observation_space.sample(), observation_space)

    with pytest.raises(rltui.InputError, match=rf"{type(space).__name__} observation space, at observation\['queue'\]"):
        rltui.train(make_env, "q-learning", steps=5)
