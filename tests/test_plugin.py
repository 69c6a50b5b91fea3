"""User-defined algorithms, loaded as plugins."""

import re
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest

import rltui
from rltui import registry
from rltui.core.errors import InputError, RunError
from rltui.run.training_loop import TrainingLoop
from tests.support import commands
from tests.support.runs import compute_fingerprint, make_default_config, save_and_resume, train_run

PLUGIN_SOURCE = """
import numpy as np

from rltui.plugin import GAMMA, LEARNING_RATE, Algorithm, Grid, Learner, Setting, TablePolicy


class CustomLearner(Learner):
    def __init__(self, task, settings, random):
        super().__init__(task, settings, random)
        self.grid = Grid.of(task.spaces)
        self.q = np.zeros((self.grid.size, task.spaces.actions.count))

    def tick(self, env):
        state = self.grid.states(env.observations)[0]
        exploring = self.random.uniform() < self.settings["exploration_rate"]
        action = self.random.below(self.q.shape[1]) if exploring else self.q[state].argmax()
        step = env.step([action])
        next_value = 0 if step.terminated[0] else self.q[self.grid.states(step.next_observations)[0]].max()
        td_error = step.rewards[0] + self.settings["gamma"] * next_value - self.q[state, action]
        self.q[state, action] += self.settings["learning_rate"] * td_error

    def policy(self):
        return TablePolicy.of(self.spaces, self.grid, self.q)


EXPLORATION_RATE = Setting("exploration_rate", "exploration_rate", 0.5, "The probability of a random action.")
ALGORITHM = Algorithm("custom", "CustomLearner", CustomLearner, settings=(LEARNING_RATE, GAMMA, EXPLORATION_RATE))
"""
CANTEEN = "rltui/Canteen-v0"


@pytest.fixture(autouse=True)
def isolate_user_modules(monkeypatch):
    monkeypatch.setattr(sys, "path", [str(Path.cwd()), *sys.path])
    yield
    registry.get_algorithms().pop("custom", None)


@pytest.fixture
def plugin():
    Path("custom.py").write_text(PLUGIN_SOURCE)
    return Path("custom.py")


def test_plugin_learns_and_saved_agent_acts_without_plugin(plugin):
    params = {"gamma": 0.9, "exploration_rate": 1.0}
    rltui.train(CANTEEN, "custom", plugin=plugin, steps=4000, params=params).save("agent.safetensors")
    del registry.get_algorithms()["custom"]
    agent = rltui.load("agent.safetensors")
    assert [agent.act(state) for state in range(3)] == [0, 1, 2]
    with pytest.raises(InputError, match=r"--plugin custom\.py"):
        agent.train(steps=1)
    assert "custom" not in registry.get_algorithms()
    assert rltui.load("agent.safetensors", plugin=plugin).train(steps=5).steps == 4005


def test_plugin_resumes_exactly_without_declaring_state(plugin):
    registry.register_plugin(plugin)
    config = make_default_config("CartPole-v1", "custom", 300, evaluate_every=100)
    resumed = save_and_resume(train_run(config, 133))
    TrainingLoop(resumed).run_to_end()
    assert compute_fingerprint(resumed) == compute_fingerprint(train_run(config))


DICT_PLUGIN_SOURCE = """
from collections import defaultdict, deque, namedtuple
from types import SimpleNamespace

import numpy as np

from rltui.plugin import Algorithm, Grid, Learner, TablePolicy


class CustomLearner(Learner):
    def __init__(self, task, settings, random):
        super().__init__(task, settings, random)
        self.grid, self.action_count = Grid.of(task.spaces), task.spaces.actions.count
        self.q = defaultdict(lambda: defaultdict(float))
        self.recent = deque(maxlen=7)

    def tick(self, env):
        state, action = self.grid.states(env.observations)[0], self.random.below(self.action_count)
        self.recent.append((state, action, env.step([action]).rewards[0]))
        for state, action, reward in self.recent:
            self.q[state][action] += 0.1 * (reward - self.q[state][action])

    def policy(self):
        table = np.zeros((self.grid.size, self.action_count))
        for state, row in self.q.items():
            table[state, list(row)] = list(row.values())
        return TablePolicy.of(self.spaces, self.grid, table)


ALGORITHM = Algorithm("custom", "CustomLearner", CustomLearner)
"""


def assert_resumes_exactly(plugin, source):
    plugin.write_text(source)
    registry.register_plugin(plugin)
    config = make_default_config("CartPole-v1", "custom", 300, evaluate_every=100)
    resumed = save_and_resume(train_run(config, 33))
    TrainingLoop(resumed).run_to_end()
    assert compute_fingerprint(resumed) == compute_fingerprint(train_run(config))


def test_plugin_with_dict_and_deque_state_resumes_exactly(plugin):
    assert_resumes_exactly(plugin, DICT_PLUGIN_SOURCE)


@pytest.mark.parametrize(
    "edits",
    [
        {"class CustomLearner": "Step = namedtuple('Step', 's a r')\nclass CustomLearner", "append((": "append(Step("},
        {
            "self.q = defaultdict(lambda: defaultdict(float))": "self.q = {}",
            "self.q[state][action] +=": "self.q.setdefault(state, defaultdict(float))[action] +=",
        },
        {
            "self.recent = deque(maxlen=7)": "self.recent = None",
            "self.recent.append": "self.recent = self.recent or deque(maxlen=7); self.recent.append",
        },
        {"self.recent = deque": "self.constants = SimpleNamespace(rate=0.1); self.recent = deque"},
    ],
    ids=["named tuples", "lazily created defaultdicts", "lazily created deque", "constant object"],
)
def test_plugin_with_other_containers_resumes_exactly(plugin, edits):
    source = DICT_PLUGIN_SOURCE
    for old, new in edits.items():
        assert old in source
        source = source.replace(old, new)
    assert_resumes_exactly(plugin, source)


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        (
            "self.recent = deque(maxlen=7)",
            "self.memory = SimpleNamespace(recent=deque(maxlen=7))",
            "self.memory is not",
        ),
        ("self.q = defaultdict", "global q; q = defaultdict", "outside the learner"),
    ],
)
def test_plugin_with_unsaved_state_is_inference_only(plugin, old, new, reason):
    attribute_rename = ("self.recent", "self.memory.recent") if "memory" in new else ("self.q", "q")
    plugin.write_text(DICT_PLUGIN_SOURCE.replace(old, new).replace(*attribute_rename))
    original = rltui.train(CANTEEN, "custom", plugin=plugin, steps=300)
    original.save("agent.safetensors")
    agent = rltui.load("agent.safetensors", plugin=plugin)
    assert (agent.score, agent.history.steps) == (original.score, 300)
    with pytest.raises(InputError, match=f"not trained on.*{reason}"):
        agent.train(steps=1)
    assert [agent.act(state) for state in range(3)] == [0, 1, 2]
    assert commands.run_in_process("train", "--resume", "agent.safetensors", "--plugin", plugin)[0] == 2
    assert commands.run_in_process("export", "agent.safetensors", "--plugin", plugin)[0] == 0
    assert commands.run_in_process("reproduce", "agent.safetensors", "--plugin", plugin)[1].startswith("Identical")


def test_resume_command_suggested_after_failure_succeeds(plugin):
    Path("userenv.py").write_text("import gymnasium\ndef make(): return gymnasium.make('FrozenLake-v1')")
    plugin.write_text(
        PLUGIN_SOURCE.replace("exploring =", "assert env.steps < 9 or os.path.exists('fixed'); exploring =")
        + "import os"
    )
    failed = commands.run_rltui("train", "userenv.py:make", "custom", "--plugin", plugin, "--steps=20")
    assert "at custom.py line 15" in failed.stderr
    Path("fixed").touch()
    (line,) = commands.run_json_command(*shlex.split(re.search("Go on with: rltui (.*)", failed.stderr)[1]))
    assert line["steps"] == 20


def test_cli_requires_plugin_option_to_resume(plugin):
    options = ("--plugin", plugin, "--steps", 100)
    (original,) = commands.run_json_command(
        "train", CANTEEN, "custom", *options, "--set", "exploration_rate=0.9", "--save", "custom-agent"
    )
    assert original["params"]["exploration_rate"] == 0.9
    rejected = commands.run_rltui("train", "--resume", "custom-agent")
    assert rejected.returncode == 2
    assert "--plugin custom.py" in rejected.stderr
    commands.run_json_command("train", "--resume", "custom-agent", *options, "--save", "custom-agent")
    uninterrupted = rltui.train(CANTEEN, "custom", plugin=plugin, steps=200, params={"exploration_rate": 0.9})
    np.testing.assert_array_equal(rltui.load("custom-agent").policy.arrays["q"], uninterrupted.policy.arrays["q"])


@pytest.mark.parametrize(
    ("old", "new", "error_type", "message"),
    [
        ("ALGORITHM =", "METHOD =", InputError, "declares no algorithm"),
        ('"custom"', '"sarsa"', InputError, "another name"),
        ("def policy", "def rule", InputError, "needs a policy method"),
        ("class CustomLearner", "klass CustomLearner", InputError, "custom.py.*SyntaxError"),
        ("exploring =", "exploring = 1 / 0 +", RunError, "custom failed.*ZeroDivisionError"),
    ],
)
def test_plugin_error_names_the_cause(plugin, old, new, error_type, message):
    plugin.write_text(PLUGIN_SOURCE.replace(old, new))
    with pytest.raises(error_type, match=message):
        rltui.train(CANTEEN, "custom", plugin=plugin, steps=5)


TORCH_PLUGIN_SOURCE = """
import torch

from rltui.plugin import Algorithm, Grid, Learner, TablePolicy


class TorchLearner(Learner):
    def __init__(self, task, settings, random):
        super().__init__(task, settings, random)
        self.generator = torch.Generator().manual_seed(random.below(1000))
        self.q = torch.nn.Embedding.from_pretrained(torch.zeros(16, 4), freeze=False)
        self.bias = torch.zeros(1, requires_grad=True)
        self.optimizer = torch.optim.Adam([*self.q.parameters(), self.bias], lr=0.1)

    def tick(self, env):
        state, action = int(env.observations[0, 0]), int(torch.randint(4, (1,), generator=self.generator))
        step = env.step([action])
        self.optimizer.zero_grad()
        (self.q.weight[state, action] + self.bias - step.next_observations[0, 0]).square().sum().backward()
        self.optimizer.step()

    def policy(self):
        return TablePolicy.of(self.spaces, Grid.of(self.spaces), (self.q.weight + self.bias).detach().numpy())


ALGORITHM = Algorithm("custom", "Custom", TorchLearner)
"""


def test_learner_with_torch_objects_resumes_exactly():
    Path("custom.py").write_text(TORCH_PLUGIN_SOURCE)
    uninterrupted, first_half = (
        rltui.train("FrozenLake", "custom", plugin="custom.py", steps=steps) for steps in (40, 20)
    )
    resumed = rltui.load(first_half.save("agent.safetensors"), plugin="custom.py").train(steps=20)
    assert (
        resumed.action_values(0).tolist()
        == uninterrupted.action_values(0).tolist()
        != first_half.action_values(0).tolist()
    )
