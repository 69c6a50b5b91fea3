"""`rltui sweep`."""

import json
import re
import shlex
import shutil
from pathlib import Path

from rltui.experiments.sweep import Sweep
from tests.support.commands import DETERMINISTIC_LAKE_ARGUMENTS, run_in_process, run_json_command, run_rltui

LAKE_ARGUMENTS = ("FrozenLake-v1", "q-learning", "--steps=300")

# Written by the first release, with the arguments and the default directory name below. Never regenerate these files.
RELEASED_SWEEP_FILES = Path(__file__).with_name("released_sweep")
RELEASED_SWEEP_DIRECTORY = Path("sweeps/frozenlake-q-learning-8faa7b")
RELEASED_SWEEP_ARGUMENTS = (
    *("FrozenLake-v1", "q-learning", "--steps=2000", "--env-arg=is_slippery=false", "--config=changes.toml"),
    *("--grid=learning_rate=0.1,0.5", "--seeds=2", "--jobs=1"),
)
RELEASED_SWEEP_CONFIG = "[[changes]]\nstep = 100\ngamma = 0.8\n"


def test_sweep_ranks_rows_draws_heatmap_confirms_and_writes_best_config():
    grid = ("--grid=gamma=0,0.9", "--grid=learning_rate=0.3,0.5")
    result = run_rltui("sweep", *DETERMINISTIC_LAKE_ARGUMENTS, *grid, "--seeds=2", "--out=out")
    assert result.returncode == 0, result.stderr
    table_rows = [line.split() for line in result.stdout.splitlines()[1:5]]
    assert [(row[1], row[-1]) for row in table_rows] == [("0.9", "2/2")] * 2 + [("0", "0/2")] * 2
    assert re.search(r"learning_rate\s+gamma +0.3 +0.5\s+0 +0 +0\s+0.9 +1 +1\s", result.stdout)
    assert "On 5 fresh seeds, row 1 scores 1 " in result.stdout

    [retrained] = run_json_command(*shlex.split(re.search("Use it with: rltui (.*)", result.stdout)[1]))
    records = [json.loads(line) for line in Path("out/results.jsonl").read_text().splitlines()]
    [original] = [record for record in records if record["seed"] == 0 and record["params"] == retrained["params"]]
    assert original["grid"] == {"gamma": 0.9, "learning_rate": float(table_rows[0][2])}
    assert (retrained["score"], retrained["episodes"]) == (1, original["episodes"])


def test_existing_sweep_accepts_more_values_without_repeating_runs():
    def run_sweep(*extra_arguments):
        status, output, errors = run_in_process(
            "sweep", *LAKE_ARGUMENTS, "--seeds=1", "--jobs=1", "--out=out", "--json", *extra_arguments
        )
        return output.splitlines() if status == 0 else errors

    [first_line] = run_sweep("--grid=gamma=0.5")
    with Path("out/results.jsonl").open("ab") as file:
        file.write(b"\xff\x00 garbage left by a crash")
    assert "contains a different sweep" in run_sweep("--grid=gamma=0.5", "--steps=301")
    reused_line, new_line = run_sweep("--grid=gamma=0.5,0.6")
    assert (reused_line, json.loads(new_line)["grid"]) == (first_line, {"gamma": 0.6})


def test_released_sweep_opens():
    sweep = Sweep.from_directory(RELEASED_SWEEP_FILES)
    assert [(row.values, row.scores) for row in sweep.ranking] == [
        ({"learning_rate": 0.1}, {0: 1, 1: 1}),
        ({"learning_rate": 0.5}, {0: 1, 1: 1}),
    ]
    assert sweep.ranking[0].confirmation_scores == {2: 1, 3: 1, 4: 1, 5: 1, 6: 0}
    assert len(sweep.scheduled_changes) == 1


def test_released_sweep_resumes_in_its_default_directory():
    shutil.copytree(RELEASED_SWEEP_FILES, RELEASED_SWEEP_DIRECTORY)
    results_path = RELEASED_SWEEP_DIRECTORY / "results.jsonl"
    released_lines = results_path.read_text().splitlines()
    results_path.write_text("\n".join(released_lines[:3]) + "\n")  # As if interrupted after three runs.
    Path("changes.toml").write_text(RELEASED_SWEEP_CONFIG)

    status, _, errors = run_in_process("sweep", *RELEASED_SWEEP_ARGUMENTS)
    assert status == 0, errors
    assert list(Path("sweeps").iterdir()) == [RELEASED_SWEEP_DIRECTORY]
    assert (RELEASED_SWEEP_DIRECTORY / "sweep.json").read_text() == (RELEASED_SWEEP_FILES / "sweep.json").read_text()
    resumed_lines = results_path.read_text().splitlines()
    assert resumed_lines[:3] == released_lines[:3]  # Including train_seconds, so these runs were not repeated.
    assert parse_without_timing(resumed_lines) == parse_without_timing(released_lines)


def parse_without_timing(lines):
    records = [json.loads(line) | {"train_seconds": 0, "cut_at": None, "learning_speed": None} for line in lines]
    return sorted(records, key=lambda record: (record["seed"], record["grid"]["learning_rate"]))
