"""Failed seeds, budget units, ties and truncated episodes in the output of compare, ablate and sweep."""

import json
import re
from dataclasses import replace
from pathlib import Path

import pytest

from rltui.core.errors import DivergedError
from rltui.experiments import worker_pool
from rltui.experiments.jobs import make_failed_result, run_job
from rltui.experiments.preview import Previewer
from rltui.experiments.sweep import Sweep
from rltui.run.config import Budget, create_config
from rltui.run.run import Run
from tests.support.commands import DETERMINISTIC_LAKE_ARGUMENTS, run_in_process, save_agent
from tests.support.runs import make_small_config, train_run

pytestmark = pytest.mark.usefixtures("inline_executor")

SWEEP_ARGUMENTS = ("sweep", "FrozenLake-v1", "q-learning", "--steps=100", "--out=out")


@pytest.fixture
def mock_scores(monkeypatch):
    """A function that replaces each job's score with `get_score(gamma, seed)`, where None is a divergence."""

    def mock_scores(get_score, **record_fields):
        def run_mock_job(job):
            score = get_score(job.config_fields["params"]["gamma"], job.config_fields["seed"])
            if score is None:
                return make_failed_result(job, DivergedError())
            result = run_job(replace(job, config_fields={**job.config_fields, "seed": 0}))
            fields = {"seed": job.config_fields["seed"], "score": score, "solved": False, **record_fields}
            return replace(result, record=result.record | fields)

        monkeypatch.setattr(worker_pool, "run_job", run_mock_job)

    return mock_scores


def get_unstable_score(gamma, seed):
    """Gamma 0.9 has the higher score on the one seed in five that does not diverge."""
    return 1.0 if gamma != 0.9 else 2.0 if seed % 5 == 0 else None


def save_lake_agents():
    return [
        save_agent(train_run(make_small_config("FrozenLake-v1", steps=100, gamma=gamma)), name)
        for name, gamma in (("unstable", 0.9), ("stable", 0.5))
    ]


def run_ablation(*arguments):
    Path("target.toml").write_text("[params]\ngamma = 0.5")
    return run_in_process("ablate", *SWEEP_ARGUMENTS[1:4], "--set=gamma=0.9", "--against=target.toml", *arguments)[1]


def test_compare_counts_failed_seeds_against_their_setting(mock_scores):
    mock_scores(get_unstable_score)
    output = run_in_process("compare", *save_lake_agents(), "--seeds=25")[1]
    assert "Typical score failed; 0 of 25 solved, 20 failed (counted as lowest)." in output
    assert "stable is better than unstable. Failed seeds count as the lowest scores: 20 of 25 for unstable." in output


def test_ablate_counts_failed_seeds_against_their_setting(mock_scores):
    mock_scores(get_unstable_score)
    assert re.search(r"as it is +failed \[4 failed\].*gamma .* 100%.*lowest score", run_ablation(), re.DOTALL)
    baseline = json.loads(run_ablation("--json").splitlines()[0])
    assert (baseline["score"], baseline["failed"]) == (None, 4)


def test_sweep_counts_failed_seeds_in_its_rows_and_confirmation(mock_scores):
    mock_scores(lambda gamma, seed: None if seed in (5, 6) or (gamma, seed) == (0.9, 4) else float(seed))
    output = run_in_process(*SWEEP_ARGUMENTS, "--grid=gamma=0.9,0.5", "--seeds=5")[1]
    assert re.search(r"2 +0.9 +1 \(failed to 3\) +0/5 +1 failed", output)
    assert "row 1 scores failed; 2 failed (counted as lowest)." in output


def test_preview_keeps_failed_seeds_and_continues(monkeypatch):
    train_chunk = Run.train_chunk

    def diverge_on_odd_seeds(run, *arguments):
        if run.config.seed % 2:
            raise DivergedError
        train_chunk(run, *arguments)

    monkeypatch.setattr(Run, "train_chunk", diverge_on_odd_seeds)
    reports = []
    Previewer().compute_preview([make_small_config("FrozenLake-v1")], reports.append, lambda: False)
    assert [score == float("-inf") for _, score in reports[-1][0]] == [False, True, False, True, False]


def test_scores_with_truncated_episodes_are_marked(mock_scores):
    mock_scores(lambda gamma, _: gamma, cut_at=1000)
    outputs = (
        run_in_process("compare", *save_lake_agents(), "--seeds=1")[1],
        run_ablation("--seeds=1"),
        run_in_process(*SWEEP_ARGUMENTS, "--grid=gamma=0.9,0.5", "--grid=learning_rate=0.1", "--seeds=1")[1],
    )
    for output in outputs:
        assert all(expected in output for expected in ("0.9 cut", "0.5 cut", "episodes truncated at 1,000 steps."))
    assert outputs[-1].count("0.9 cut") == 2  # In the table and the heatmap.
    assert "row 1 scores 0.9 (0.9 to 0.9) cut." in outputs[-1]


def test_compare_and_export_keep_an_episode_budget(monkeypatch):
    records = []
    monkeypatch.setattr(worker_pool, "run_job", lambda job: records.append(run_job(job)) or records[-1])
    file = save_agent(train_run(create_config("FrozenLake-v1", "q-learning", budget=Budget(episodes=20))), "agent")
    run_in_process("compare", file, file, "--seeds=2")
    assert [result.record["episodes"] for result in records] == [20] * 4
    run_in_process("export", file, "--out=exported")
    assert "\nepisodes = 20\n" in Path("exported/settings.toml").read_text()
    assert "--episodes=20 " in Path("exported/command.txt").read_text()


def test_sweep_tie_is_broken_by_the_trimmed_seeds(mock_scores):
    mock_scores(lambda gamma, seed: 0.0 if (gamma, seed) == (0.9, 0) else 1.0)
    run_in_process(*SWEEP_ARGUMENTS, "--grid=gamma=0.9,0.5", "--seeds=5")
    assert [row.values["gamma"] for row in Sweep.from_directory(Path("out")).ranking] == [0.5, 0.9]


@pytest.mark.parametrize("values", ["0,20", "20,0"])
def test_sweep_tie_on_every_seed_is_broken_by_learning_speed(values):
    arguments = ("dyna-q", *DETERMINISTIC_LAKE_ARGUMENTS[2:], "--set=evaluate_every=100", "--seeds=2", "--out=out")
    run_in_process("sweep", "FrozenLake-v1", *arguments, f"--grid=planning_steps={values}")
    ranking = Sweep.from_directory(Path("out")).ranking
    assert [(row.values["planning_steps"], row.valid_scores) for row in ranking] == [(20, [1, 1]), (0, [1, 1])]


def test_sweep_replaces_best_config_only_while_it_is_unedited(mock_scores):
    mock_scores(lambda gamma, _: gamma)
    best_path = Path("out/best.toml")
    for values in ("0.5", "0.5,0.6"):
        run_in_process(*SWEEP_ARGUMENTS, f"--grid=gamma={values}", "--seeds=1")
    edited_text = best_path.read_text().replace("gamma = 0.6", "gamma = 0.5")
    assert edited_text != best_path.read_text()
    best_path.write_text(edited_text)
    output = run_in_process(*SWEEP_ARGUMENTS, "--grid=gamma=0.5,0.6,0.7", "--seeds=1")[1]
    assert best_path.read_text() == edited_text
    assert "gamma = 0.7" in Path(re.search(r"--config (\S+)", output)[1]).read_text()
