"""`rltui ablate`."""

import json
from pathlib import Path

from tests.support.commands import DETERMINISTIC_LAKE_ARGUMENTS, run_in_process


def test_ablate_ranks_the_setting_that_matters_first():
    Path("target.toml").write_text(
        "[params]\nepsilon = 1\ninitial_q = 0\ntermination_penalty = 0\ngamma = 0.9\nlearning_rate = 0.5"
    )
    status, output, _ = run_in_process(
        "ablate", *DETERMINISTIC_LAKE_ARGUMENTS, "--set=gamma=0", "--set=learning_rate=0.4", "--against=target.toml"
    )
    assert status == 0
    assert [" ".join(line.split()) for line in output.splitlines()[1:]] == [
        "as it is 0 (0 to 0)",
        "all swapped 1 (1 to 1) 100%",
        "gamma 0 → 0.9 1 (1 to 1) 100%",
        "learning_rate 0.4 → 0.5 0 (0 to 0) 0% luck?",
        "'all swapped' is better than 'as it is', by 1 to 1.",
    ]


def test_json_output_has_the_released_keys():
    arguments = (*DETERMINISTIC_LAKE_ARGUMENTS, "--set=gamma=0", "--against=target.toml", "--jobs=1", "--json")
    Path("target.toml").write_text("[params]\nepsilon = 1\ninitial_q = 0\ntermination_penalty = 0\ngamma = 0.9")
    status, output, _ = run_in_process("ablate", *arguments)
    baseline, _, swap = map(json.loads, output.splitlines())
    assert status == 0
    assert baseline == {"name": "as it is", "change": "", "score": 0, "share": 0, "real": False}
    assert swap == {"name": "gamma", "change": "0 → 0.9", "score": 1, "share": 1, "real": True}
