"""Training on unusual observation and action spaces."""

import numpy as np
import pytest
from gymnasium import spaces

import rltui
from rltui.api import Agent
from rltui.core.errors import InputError
from rltui.run.run import Run
from tests.support import toys
from tests.support.envs import train_briefly
from tests.support.runs import (
    TABULAR_AND_DEEP_ALGORITHMS,
    make_small_config,
    save_and_resume,
    train_run,
)

for_tabular_and_deep = pytest.mark.parametrize("algorithm", TABULAR_AND_DEEP_ALGORITHMS)
OBSERVATION_SPACES = {
    "tuple": lambda: spaces.Tuple([spaces.Discrete(3), spaces.Discrete(2, start=5)]),
    "dict": lambda: spaces.Dict({"where": spaces.Box(-1, 1, (2,)), "key": spaces.Discrete(2)}),
    "nested": lambda: spaces.Dict({"a": spaces.Tuple([spaces.MultiBinary(2), spaces.Box(0, 1, (1,))])}),
    "multi-discrete": lambda: spaces.MultiDiscrete([3, 4], start=[-1, 2]),
    "multi-binary": lambda: spaces.MultiBinary(3),
    "float64": lambda: spaces.Box(-1, 1, (2,), np.float64),
    "matrix": lambda: spaces.Box(-1, 1, (2, 2)),
    "scalar": lambda: spaces.Box(-1, 1, ()),
}


@for_tabular_and_deep
@pytest.mark.parametrize("kind", OBSERVATION_SPACES)
def test_observation_space_supports_training_and_saving(algorithm, kind):
    config = make_small_config(lambda: toys.RandomObservationEnv(OBSERVATION_SPACES[kind]()), algorithm, steps=90)
    agent, untrained = Agent(train_run(config)), Agent(Run(config))
    loaded = rltui.load(agent.save("odd.safetensors"))
    space = OBSERVATION_SPACES[kind]()
    space.seed(0)
    observations = [space.sample() for _ in range(100)]
    values = [
        [candidate.action_values(observation) for observation in observations]
        for candidate in (agent, loaded, untrained)
    ]
    assert agent.episodes == 18
    assert np.isfinite(values).all()
    assert np.array_equal(values[0], values[1])
    assert not np.array_equal(values[0], values[2])
    assert len(np.unique(values[0], axis=0)) > 1, "different observations must have different values"


@for_tabular_and_deep
def test_discrete_space_with_negative_start_keeps_its_values(algorithm):
    agent = Agent(train_briefly(toys.EchoEnv, algorithm, gamma=0.0))
    assert [agent.act(observation) for observation in (-1, 0, 1)] == [-1, 0, 1]
    with pytest.raises(InputError, match="cannot be 2"):
        agent.act(2)


@for_tabular_and_deep
@pytest.mark.parametrize("actions", [spaces.MultiDiscrete([2, 3], start=[-1, 4]), spaces.MultiBinary(2)])
def test_composite_actions_are_converted_to_the_action_space(algorithm, actions):
    agent = Agent(
        train_run(
            make_small_config(lambda: toys.RandomObservationEnv(spaces.Discrete(2), actions), algorithm, steps=90)
        )
    )
    assert actions.contains(agent.act(0))


@for_tabular_and_deep
@pytest.mark.parametrize("bound", [np.inf, float(np.finfo(np.float32).max)])
def test_unbounded_ranges_are_estimated_and_saved_with_the_agent(algorithm, bound):
    class UnboundedEnv(toys.RandomObservationEnv):
        center = 100

        def __init__(self):
            super().__init__(spaces.Box(-bound, bound, (1,)))

        def sample_observation(self):
            return np.float32([self.center + self.observation_space.np_random.uniform(-5, 5)])

    run = train_run(make_small_config(UnboundedEnv, algorithm, steps=90))
    (axis,) = run.task.spaces.axes
    assert 90 < axis.low <= 95
    assert 105 <= axis.high < 110
    UnboundedEnv.center = 0  # A fresh estimate would now differ.
    assert save_and_resume(run, UnboundedEnv).task.spaces.axes == (axis,)


@pytest.mark.parametrize(
    ("env", "message"),
    [
        (lambda: toys.RandomObservationEnv(spaces.Text(5)), "Text"),
        (lambda: toys.RandomObservationEnv(spaces.Box(0, 255, (210, 160, 3), np.uint8)), "100,800 numbers"),
        (lambda: toys.RandomObservationEnv(spaces.Discrete(2), spaces.Box(-np.inf, np.inf, (1,))), "no bounds"),
        (lambda: toys.RandomObservationEnv(spaces.Discrete(2), spaces.Box(-1, 1, (1,))), "needs discrete actions"),
        (lambda: toys.RandomObservationEnv(spaces.Box(0, 1, (40,))), "network"),
        (lambda: "a string", "not an environment"),
        ("missing.py:Env", "no file missing.py"),
        ("no_such_module:Env-v0", "no_such_module"),
    ],
)
def test_unsupported_environment_is_rejected_with_the_reason(env, message):
    with pytest.raises(InputError, match=message):
        Run(make_small_config(env))
