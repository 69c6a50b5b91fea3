"""Format 1 files must load completely in every later version. They were saved by the release; never remake them."""

import json
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file

import rltui
from rltui import registry
from rltui.run.config import Budget
from rltui.run.run import Run
from rltui.run.training_loop import TrainingLoop
from rltui.storage import paths
from rltui.storage.agent_file import AgentFile
from tests.support.runs import compute_fingerprint

DIRECTORY = Path(__file__).with_name("format_1")
EXPECTED = json.loads((DIRECTORY / "expected.json").read_text(encoding="utf-8"))
# Tabular updates use no BLAS, so a new run on any CPU must reproduce these exactly.
# The double Q file is left out, because its two tables shared one step size.
PORTABLE_NAMES = ["table", "traces", "episodes", "learnt-model"]


def get_path(name):
    return DIRECTORY / f"{name}.safetensors"


def read_metadata(path):
    with safe_open(path, framework="numpy") as file:
        return file.metadata()


def assert_continues_like_uninterrupted_run(resumed):
    resumed.extend_budget(Budget(500))
    uninterrupted = Run(resumed.config, scheduled_changes=resumed.changes)
    uninterrupted.budget = resumed.budget
    for run in (resumed, uninterrupted):
        TrainingLoop(run).run_to_end()
    assert compute_fingerprint(resumed) == compute_fingerprint(uninterrupted)


@pytest.mark.parametrize("name", EXPECTED)
def test_agent_selects_the_recorded_actions(name):
    expected, agent = EXPECTED[name], rltui.load(get_path(name))
    outputs = np.array(expected["readings"])
    expected_actions = outputs if agent.policy.spaces.actions.continuous else outputs.argmax(axis=1)

    np.testing.assert_allclose([agent.act(row) for row in expected["observations"]], expected_actions, atol=1e-4)
    observations = np.array(expected["observations"], float).reshape(len(outputs), -1)
    for policy in (agent.policy, AgentFile(get_path(name)).resume_run().learner.policy()):
        np.testing.assert_allclose(policy.compute_outputs(observations).action_outputs, outputs, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("name", EXPECTED)
def test_settings_and_history_are_preserved(name):
    metadata, run = read_metadata(get_path(name)), AgentFile(get_path(name)).resume_run()
    record = json.loads(metadata["record"])

    assert metadata["rltui_format"] == "1"
    assert (run.steps, run.episodes) == (EXPECTED[name]["steps"], EXPECTED[name]["episodes"])
    assert record["params"].items() <= run.config.params.items()
    assert (record["params"] | {"gamma": 0.85}).items() <= run.learner.settings.items()
    assert [(change.name, change.value) for change in run.changes] == [("gamma", 0.85)]
    assert [list(result[:4]) for result in run.get_history().evaluations] == record["scores"]
    assert [list(checkpoint[:3]) for checkpoint in run.checkpoint_store.checkpoints] == record["checkpoints"]


@pytest.mark.parametrize("name", EXPECTED)
def test_every_array_is_restored(name):
    saved, run = load_file(get_path(name)), AgentFile(get_path(name)).resume_run()
    buckets = saved.pop("world.ledger.buckets")
    del saved["world.ledger.gauges"]  # Reordered by the migration, as the buckets are.
    if name == "episodes":  # Only the rows of the episode in progress are state.
        for key in ("learner.episode.states", "learner.episode.actions", "learner.episode.rewards"):
            saved[key] = saved[key][: saved["learner.episode.length"][0]]
    restored = Counter(value.tobytes() for value in run.state_dict().values() if isinstance(value, np.ndarray))
    assert Counter(array.tobytes() for array in saved.values()) <= restored

    loss_sums, loss_counts, epsilons, counts, end_steps, return_sums, _, max_returns, _ = buckets.T
    episodes = run.get_history().episodes
    np.testing.assert_array_equal(episodes.end_steps, end_steps)
    np.testing.assert_array_equal(episodes.mean_returns, return_sums / counts)
    np.testing.assert_array_equal(episodes.max_returns, max_returns)
    np.testing.assert_array_equal(episodes.epsilons, epsilons)
    np.testing.assert_array_equal(
        episodes.metrics["train/loss"], loss_sums / np.where(loss_counts, loss_counts, np.nan)
    )


@pytest.mark.parametrize("name", EXPECTED)
def test_training_resumes_and_saves_in_the_current_format(name):
    agent, original = rltui.load(get_path(name)), rltui.load(get_path(name)).policy
    path = agent.train(steps=1000, params={"gamma": 0.9}).save("resumed.safetensors")

    assert agent.steps == EXPECTED[name]["steps"] + 1000
    assert any(not np.array_equal(array, original.arrays[key]) for key, array in agent.policy.arrays.items())
    assert read_metadata(path)["rltui_format"] == "2"
    assert rltui.load(path).train(steps=100).steps == agent.steps + 100


@pytest.mark.parametrize("name", PORTABLE_NAMES)
def test_resumed_run_matches_uninterrupted_run(name):
    assert_continues_like_uninterrupted_run(AgentFile(get_path(name)).resume_run())


def test_episode_of_a_gymnasium_environment_is_resumed():
    run = AgentFile(get_path("gymnasium-backend")).resume_run("gymnasium:FrozenLake-v1")
    assert not run.task.compiled
    assert_continues_like_uninterrupted_run(run)


def test_plugin_is_resumed(monkeypatch):
    algorithms = dict(registry.get_algorithms())
    monkeypatch.setattr(registry, "get_algorithms", lambda: algorithms)
    registry.register_plugin(DIRECTORY / "plugin.py")
    assert_continues_like_uninterrupted_run(AgentFile(get_path("plugin")).resume_run())


def test_later_state_of_the_same_run_replaces_a_format_1_file():
    path = Path("agent.safetensors")
    path.write_bytes(get_path("table").read_bytes())
    rltui.load(path).train(steps=10).save(path)
    assert rltui.load(path).steps == EXPECTED["table"]["steps"] + 10


def test_shipped_examples_are_solved():
    examples = paths.list_examples()
    assert len(examples) == 3
    for path in examples:
        assert rltui.load(path).evaluate() >= AgentFile(path).create_evaluator().task.reward_threshold
