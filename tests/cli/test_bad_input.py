"""Invalid input produces a one-line error and exit status 2."""

import shlex
import sys
from pathlib import Path

import pytest

from rltui import train
from tests.support.commands import run_in_process, run_rltui, save_agent
from tests.support.runs import make_small_config, train_run

TRAIN_COMMAND = "train FrozenLake-v1 q-learning --steps 10"
RUN_ARGUMENTS = "FrozenLake-v1 q-learning --steps=300"


@pytest.fixture(autouse=True)
def create_input_files():
    train("FrozenLake-v1", "q-learning", steps=5, seed=9).save("saved_agents/taken.safetensors")
    Path("junk.safetensors").write_text("junk")
    Path("broken.toml").write_text("steps = = 3")
    Path("top_level_param.toml").write_text("gamma = 0.5")
    Path("utf16.toml").write_text("steps = 3", encoding="utf-16")


def assert_input_error(status, output, errors, cause):
    assert (status, output) == (2, "")
    assert len(errors.splitlines()) == 1, errors
    assert errors.startswith("rltui: ")
    assert cause in errors


@pytest.mark.parametrize(
    ("command", "cause"),
    [("fly", "fly"), (f"{TRAIN_COMMAND} --set gamma=2", "gamma"), ("eval junk.safetensors", "junk"), ("", "terminal")],
)
def test_process_exits_with_one_line_and_no_traceback(command, cause):
    result = run_rltui(*command.split())
    assert_input_error(result.returncode, result.stdout, result.stderr, cause)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("train", "Name an environment"),
        ("train Nowhere-v0 dqn", "Nowhere-v0"),
        ("train Taxi-v3 q-learning", "Taxi-v4"),
        ("train CartPole-v1 magic", "magic"),
        ("train Pendulum-v1 q-learning", "discrete actions"),
        ("train CartPole-v1 q-learning --set bins=1000", "fewer bins"),
        ("train mine.py q-learning", "mine.py:"),
        (f"{TRAIN_COMMAND} --set gama=0.5", "did you mean gamma"),
        (f"{TRAIN_COMMAND} --set gamma", "NAME=VALUE"),
        (f"{TRAIN_COMMAND} --set gamma=nan", "gamma"),
        (f"{TRAIN_COMMAND} --set bins=7", "no effect"),
        (f"{TRAIN_COMMAND} --steps 0", "steps"),
        (f"{TRAIN_COMMAND} --steps many", "many"),
        (f"{TRAIN_COMMAND} --seed -1", "seed"),
        (f"{TRAIN_COMMAND} --solved-at nan", "finite"),
        (f"{TRAIN_COMMAND} --preset best", "best"),
        (f"{TRAIN_COMMAND} --env-arg wind=3", "wind"),
        (f"{TRAIN_COMMAND} --env-arg map_name=5x5", "5x5"),
        (f"{TRAIN_COMMAND} --env-arg render_mode=human", "window"),
        (f"{TRAIN_COMMAND} --env-arg max_episode_steps=0", "max_episode_steps"),
        (f"{TRAIN_COMMAND} --config missing.toml", "missing.toml"),
        (f"{TRAIN_COMMAND} --config broken.toml", "broken.toml"),
        (f"{TRAIN_COMMAND} --config top_level_param.toml", "[params]"),
        (f"{TRAIN_COMMAND} --config utf16.toml", "UTF-8"),
        (f"{TRAIN_COMMAND} --save taken", "--force"),
        (f"{TRAIN_COMMAND} --save junk.safetensors/inside", "cannot be written"),
        ("train --resume missing", "missing"),
        ("train --resume taken --seed 1", "seed"),
        ("train --resume taken --set initial_q=5", "initial_q"),
        ("eval taken --episodes 0", "episodes"),
        ("replay junk.safetensors", "junk"),
        ("open --speed 0", "speed"),
        ("list things", "things"),
    ],
)
def test_error_message_names_the_cause(command, cause):
    assert_input_error(*run_in_process(*shlex.split(command)), cause)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (f"sweep {RUN_ARGUMENTS} --grid gama=1", "did you mean gamma"),
        (f"sweep {RUN_ARGUMENTS} --grid gamma=", "one value of each"),
        (f"sweep {RUN_ARGUMENTS} --grid gamma=0.5,2", "from 0 to 1"),
        (f"sweep {RUN_ARGUMENTS} --grid gamma=0.5 --grid gamma=1", "two --grid"),
        (f"sweep {RUN_ARGUMENTS} --seeds 0", "seeds"),
        (f"sweep {RUN_ARGUMENTS} --jobs 0", "number of jobs"),
        (f"sweep {RUN_ARGUMENTS} --out a.safetensors", "cannot be a directory"),
        (f"sweep {RUN_ARGUMENTS} --out orphan", "without their sweep.json"),
        (f"sweep {RUN_ARGUMENTS} --env-arg bogus=1 --seeds 1 --jobs 1", "bogus"),
        (f"sweep {RUN_ARGUMENTS} --scheduler tcp://127.0.0.1:1", "pip install"),
        (f"ablate {RUN_ARGUMENTS} --set gamma=0.1 --env-arg bogus=1 --seeds 1 --jobs 1", "bogus"),
        (f"ablate {RUN_ARGUMENTS}", "nothing to swap"),
        (f"ablate {RUN_ARGUMENTS} --against nothing", "no preset"),
        (f"ablate {RUN_ARGUMENTS} --against changes.toml", "[[changes]]"),
        ("compare" + " a.safetensors" * 7, "At most 6"),
        ("compare a.safetensors nobody", "nobody"),
        ("reproduce changes.toml", "not an rltui agent"),
        ("export a.safetensors --out changes.toml/below", "cannot be a directory"),
        ("export a.safetensors --figure png", "pip install matplotlib"),
        ("eval a.safetensors --csv --json", "not both"),
    ],
)
def test_experiment_commands_report_input_errors(monkeypatch, command, cause):
    for extra in ("distributed", "matplotlib"):
        monkeypatch.setitem(sys.modules, extra, None)
    save_agent(train_run(make_small_config(), 10), "a")
    Path("changes.toml").write_text("[[changes]]\nstep = 5\ngamma = 0.5")
    Path("orphan").mkdir()
    Path("orphan/results.jsonl").touch()
    status, output, errors = run_in_process(*command.split())
    assert (status, output, errors.count("\n")) == (2, "", 1)
    assert cause in errors


def test_invalid_file_does_not_stop_evaluation_of_the_others():
    result = run_rltui("eval", "junk.safetensors", "taken")
    assert result.returncode == 2
    assert "junk.safetensors" in result.stderr
    assert "taken" in result.stdout
