"""Numbers as users type them, in options and config files."""

from pathlib import Path

import pytest

from rltui.cli.parser import parse_arguments
from rltui.cli.run_options import read_run_spec
from rltui.run.run_spec import build_config
from tests.support.commands import run_in_process

RUN_ARGUMENTS = ("FrozenLake-v1", "q-learning")


def parse_config(*arguments):
    return build_config(read_run_spec(parse_arguments(["train", *RUN_ARGUMENTS, *arguments])))


@pytest.mark.parametrize("text", ["50000", "50,000", "50_000", "5e4", "50000.0"])
def test_unambiguous_count_is_accepted(text):
    config = parse_config("--steps", text, "--set", f"epsilon_span={text}", "--env-arg", f"max_episode_steps={text}")
    assert config.budget.steps == config.params["epsilon_span"] == config.env_args["max_episode_steps"] == 50_000


@pytest.mark.parametrize(("text", "expected"), [("-1,440", -1440), ("-1e3", -1000), ("7.925", 7.925), ("0.500", 0.5)])
def test_unambiguous_reward_threshold_is_accepted(text, expected):
    assert parse_config("--solved-at", text).reward_threshold == expected


def test_point_is_decimal_if_the_other_reading_is_out_of_range():
    assert repr(parse_config("--set", "gamma=1.000").params["gamma"]) == "1.0"


@pytest.mark.parametrize(
    "arguments",
    [
        *(f"train --{name}={text}" for name in ("steps", "episodes", "seed", "solved-at") for text in ("2,5", "1.000")),
        "train --steps=50,00",
        "train --steps=1 --set=epsilon_span=20.000",
        "train --steps=1 --set=gamma=0,9",
        "train --steps=1 --env-arg=max_episode_steps=1.000",
        "train --steps=1 --env-arg=size=1.500",
        "train --steps=1 --env-arg=size=100,200",
        "open --speed=1.000",
        "sweep --seeds=1,0",
        "sweep --jobs=1.000",
        "sweep --steps=1 --grid=epsilon_span=500,1.000",
        "sweep --steps=1 --grid=epsilon_span=10,000",
    ],
)
def test_ambiguous_number_is_rejected(arguments):
    command, *options = arguments.split()
    status, _, stderr = run_in_process(command, *RUN_ARGUMENTS, *options)
    assert status == 2 and "is ambiguous" in stderr


def test_ambiguous_number_in_a_config_file_is_rejected():
    Path("run.toml").write_text("steps\xa0=\xa01.000", encoding="utf-8")
    status, _, stderr = run_in_process("train", *RUN_ARGUMENTS, "--config", "run.toml")
    assert status == 2 and "steps = 1.000 is ambiguous: write 1000 or 1." in stderr


def test_commas_separate_grid_values():
    assert parse_arguments(["sweep", "--grid", "batch_size=64,128,256"]).grid == [("batch_size", [64, 128, 256])]
