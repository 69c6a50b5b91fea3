"""`rltui compare`."""

import re

from tests.support.commands import run_in_process, save_agent
from tests.support.runs import make_small_config, train_run


def test_compare_labels_only_differing_settings_and_reports_significance():
    shared_options = {
        "steps": 20_000,
        "env_args": {"is_slippery": False},
        "epsilon_schedule": "constant",
        "epsilon": 1.0,
    }
    gammas = {"far": 0.9, "near": 0.0, "also": 0.8}
    files = [
        save_agent(train_run(make_small_config("FrozenLake-v1", gamma=gamma, **shared_options)), name)
        for name, gamma in gammas.items()
    ]
    status, output, _ = run_in_process("compare", *files)
    assert status == 0
    assert [line.split() for line in output.splitlines()[1:3]] == [
        ["far", "gamma", "0.9", "20,000", "1"],
        ["near", "gamma", "0", "20,000", "0"],
    ]
    assert re.search(r"steps\n \S gamma 0.9 +\S gamma 0 +\S gamma 0.8", output)
    assert "One run each cannot show" in output

    output = run_in_process("compare", *files, "--seeds=5")[1]
    assert re.findall(r"(\d) of 5 solved", output) == ["5", "0", "5"]
    assert all(expected in output for expected in ("far is better than near", "far and also cannot be told apart"))
