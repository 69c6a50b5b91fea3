"""Reporting a final policy that is far worse than the best checkpoint."""

import json
import re
import shlex

import pytest

import rltui
from rltui.core.metrics.history import EvalResult, History
from rltui.diagnostics.score_drop import describe_score_drop
from tests.support.commands import run_in_process


@pytest.mark.parametrize(
    ("scores", "std", "threshold", "expected"),
    [
        ([20, 500, 120], 30, 475, "step 1 was far better: it scored 500"),
        ([-100_000, -13, -1000], 0, -13, "it scored -13"),
        ([10_000, 10_100, 10_010], 0, None, "step 1"),
        ([20, 500, 460], 30, 475, None),
        ([20, 500, 120], 30, 100, None),
        ([-1, 2, 0], 5, None, None),
        ([3, 3, 3], 0, None, None),
    ],
)
def test_only_a_large_and_significant_drop_is_reported(scores, std, threshold, expected):
    results = tuple(EvalResult(step, step, score, 10, std) for step, score in enumerate(scores))
    message = describe_score_drop(History(evaluations=results, reward_threshold=threshold), results[-1])
    assert message is None if expected is None else expected in message


def test_score_of_cut_episodes_is_not_compared_with_one_of_whole_episodes():
    cut, whole = EvalResult(1, 1, -1000, 5, 0, 1000, 1000), EvalResult(2, 2, -25_000, 100, 0, None, 25_000)
    assert describe_score_drop(History(evaluations=(cut, whole)), whole) is None


def test_train_command_and_api_say_how_to_get_the_best_policy():
    rltui.train("CartPole-v1", "q-learning", until_solved=True).save("agent.safetensors")
    with pytest.warns(UserWarning, match='checkpoint="best"'):
        rltui.load("agent.safetensors").train(steps=50_000, params={"gamma": 0.0, "learning_rate": 1.0})

    arguments = ("--steps", 50_000, "--set", "gamma=0", "--set", "learning_rate=1", "--json")
    _, output, notices = run_in_process("train", "--resume", "agent.safetensors", *arguments)
    suggested_command = shlex.split(re.search("`rltui (.*)`", notices)[1])
    assert json.loads(output)["score"] < 200
    assert json.loads(run_in_process(*suggested_command, "--json")[1])["score"] > 450
