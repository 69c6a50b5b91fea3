"""`rltui export`."""

import csv
import shlex
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from rltui import load
from rltui.run.config import Budget
from rltui.run.training_loop import TrainingLoop
from rltui.storage import agent_file
from rltui.storage.agent_file import AgentFile
from tests.support.commands import run_in_process
from tests.support.runs import compute_fingerprint, make_small_config, train_run

AGENT_PATH = Path("agent.safetensors")


def save_for_export(run):
    agent_file.save_run(run, AGENT_PATH, overwrite=True)
    return run


def train_lake_run():
    return train_run(make_small_config("FrozenLake-v1", steps=3000, env_args={"is_slippery": False}, initial_q=0.3))


def read_exported_csv(name):
    with Path("agent-export", name).open(newline="") as file:
        return list(csv.DictReader(file))


def get_column(rows, name):
    return [float(row[name]) for row in rows]


def test_exported_tables_match_the_agent():
    history = save_for_export(train_lake_run()).get_history()
    status, output, _ = run_in_process("export", AGENT_PATH)
    assert status == 0
    assert sorted(output.split()) == sorted(map(str, Path("agent-export").absolute().iterdir()))
    q_rows, agent = read_exported_csv("q_table.csv"), load(AGENT_PATH)
    assert get_column(q_rows, "state") == list(range(16))
    exported_q = np.transpose([get_column(q_rows, f"Q {name}") for name in ("left", "down", "right", "up")])
    assert len(np.unique(exported_q)) > 10
    np.testing.assert_array_equal(exported_q, [agent.action_values(state) for state in range(16)])
    assert sum(get_column(q_rows, "visits")) == 3000
    training_rows, episodes = read_exported_csv("training.csv"), history.episodes
    assert get_column(training_rows, "step") == episodes.end_steps.tolist()
    assert get_column(training_rows, "mean_return") == episodes.mean_returns.tolist()
    assert get_column(training_rows, "episode")[-1] == history.episode_count
    assert get_column(read_exported_csv("greedy.csv"), "score") == [
        evaluation.value for evaluation in history.evaluations
    ]


def train_with_changes(config):
    run = train_run(config, 150)
    run.change_settings({"epsilon": 0.3, "gamma": 0.8})
    TrainingLoop(run).advance(Budget(300))
    run.change_settings({"epsilon_schedule": "linear"})
    TrainingLoop(run).run_to_end()
    return run


RUN_FACTORIES = {
    "tabular": lambda: train_run(make_small_config(seed=4, bins=[3, 3, 5, 7])),
    "deep": lambda: train_run(make_small_config(algorithm="dqn")),
    "custom map": lambda: train_run(
        make_small_config("FrozenLake-v1", env_args={"desc": ["SF", "HG"], "success_rate": 0.5})
    ),
    "stopped early": lambda: train_run(make_small_config(), 321),
    "tabular with changes": lambda: train_with_changes(make_small_config()),
    "deep with changes": lambda: train_with_changes(make_small_config(algorithm="dqn")),
}


@pytest.mark.parametrize("kind", RUN_FACTORIES)
def test_exported_command_and_settings_each_reproduce_the_run(kind, monkeypatch):
    original = compute_fingerprint(save_for_export(RUN_FACTORIES[kind]()))
    assert run_in_process("export", AGENT_PATH)[0] == 0
    monkeypatch.chdir("agent-export")
    program, *command_arguments = shlex.split(Path("command.txt").read_text())
    assert program == "rltui"
    for index, arguments in enumerate((command_arguments, ["train", "--config", "settings.toml"])):
        status, _, errors = run_in_process(*arguments, "--save", f"./{index}.safetensors")
        assert status == 0, errors
        repeated = compute_fingerprint(AgentFile(Path(f"{index}.safetensors")).resume_run())
        compared_keys = [name for name in original if name.startswith(("learner", "episodes", "counts", "evaluations"))]
        assert [name for name in compared_keys if repeated[name] != original[name]] == []


def test_export_of_a_warm_started_agent_warns_that_it_is_not_reproducible():
    source_run = train_lake_run()
    save_for_export(train_run(replace(source_run.config, initial_policy_state=source_run.get_policy().arrays)))
    assert run_in_process("export", AGENT_PATH)[0] == 0
    for name in ("settings.toml", "command.txt"):
        assert Path("agent-export", name).read_text().startswith("# This agent began from another's policy")


def test_untrained_agent_exports_its_configured_budget():
    save_for_export(train_run(make_small_config(steps=600), 0))
    assert run_in_process("export", AGENT_PATH)[0] == 0
    assert " --steps=600 " in Path("agent-export/command.txt").read_text()


def test_figures_are_valid_images():
    image = pytest.importorskip("matplotlib.image")
    save_for_export(train_with_changes(make_small_config()))
    for kind in ("png", "svg"):
        assert run_in_process("export", AGENT_PATH, "--figure", kind, "--force")[0] == 0
    pixels = image.imread("agent-export/curve.png")[..., :3]
    assert (np.abs(pixels * 255 - (0x00, 0x72, 0xB2)).max(axis=-1) < 2).sum() > 1000  # The training curve's blue.
    svg_text = Path("agent-export/curve.svg").read_text()
    assert ElementTree.fromstring(svg_text).tag.endswith("svg")
    assert all(label in svg_text for label in ("CartPole-v1", "greedy score", "a setting changed"))


def test_export_does_not_overwrite_without_force():
    save_for_export(train_lake_run())
    Path("existing").mkdir()
    Path("existing/command.txt").write_text("existing")
    status, _, errors = run_in_process("export", AGENT_PATH, "--out=existing")
    assert (status, "--force" in errors, Path("existing/command.txt").read_text()) == (2, True, "existing")
    assert run_in_process("export", AGENT_PATH, "--out=existing", "--force")[0] == 0
    assert Path("existing/command.txt").read_text().startswith("rltui train")
