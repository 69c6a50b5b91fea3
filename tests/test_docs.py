"""Executes the commands and examples in the manual.

A code block with a title is written to that file. `sh` and `python` blocks run in order; `console` blocks need a
terminal or a cluster, so their commands are only parsed.
"""

import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch

import rltui
from rltui.algorithms.deep.export import write_state_dict
from rltui.cli.parser import parse_arguments
from rltui.lessons import lesson
from rltui.lessons.facts import FACTS
from tests.support import commands
from tests.support.toys import RandomObservationEnv

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
CODE_BLOCK_PATTERN = re.compile(r'^(`{3,})(\w+)(?: title="(.+?)")?\n(.*?)^\1$', re.DOTALL | re.MULTILINE)


def parse_code_blocks(page):
    """Return (language, title, text) for each fenced code block in `page`."""
    return [match.groups()[1:] for match in CODE_BLOCK_PATTERN.finditer(page.read_text(encoding="utf-8"))]


def write_titled_blocks(page):
    for _, title, text in parse_code_blocks(page):
        if title:
            Path(title).write_text(text, encoding="utf-8")


@pytest.mark.parametrize("page", [page for page in PAGES if parse_code_blocks(page)], ids=lambda page: page.name)
def test_documented_commands_and_examples_succeed(page):
    write_titled_blocks(page)
    for language, title, text in parse_code_blocks(page):
        lines = text.splitlines() if language in ("sh", "console") else []
        for arguments in [shlex.split(line, comments=True) for line in lines if line.startswith("rltui")]:
            assert parse_arguments(arguments[1:]).handler
            if language == "sh":
                process = commands.run_rltui(*arguments[1:])
                assert process.returncode == 0, (arguments, process.stderr)
                assert "not solved" not in process.stdout or "--until-solved" not in arguments
        if language == "python" and not title:
            process = subprocess.run([sys.executable, "-c", text], capture_output=True, text=True)
            assert process.returncode == 0, process.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_and_anchors_resolve(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_reference_is_up_to_date():
    script = "import runpy, sys; sys.stdout.buffer.write(runpy.run_path(sys.argv[1])['generate_reference']().encode())"
    # Use a subprocess, so that the registry holds no plugins from other tests.
    generated = subprocess.check_output([sys.executable, "-c", script, ROOT / "docs/make_reference.py"]).decode()
    assert generated == (ROOT / "docs/reference.md").read_text(encoding="utf-8"), "run `make reference`"


def test_example_lesson_parses_and_its_claim_holds():
    write_titled_blocks(ROOT / "docs/teaching.md")
    predict, attempt, result = lesson.load_lesson(Path("patience.md")).pages
    assert (len(predict.options), len(attempt.goal), str(result.claims[0].value)) == (2, 2, "0.7")
    assert rltui.train("FrozenLake-v1", "q-learning", params={"gamma": 0.5}).score < 0.7


def test_every_lesson_fact_is_documented():
    assert set(FACTS) <= set(re.findall(r"\w+", (ROOT / "docs/teaching.md").read_text(encoding="utf-8")))


@pytest.mark.parametrize(
    ("env_id", "algorithm", "params"),
    [
        ("CartPole-v1", "dqn", {"dueling": True}),
        ("Blackjack-v1", "dqn", {}),
        ("Acrobot-v1", "ppo", {}),
        ("Pendulum-v1", "ppo", {}),
        ("Pendulum-v1", "sac", {}),
    ],
)
def test_documented_loader_matches_agent_actions(env_id, algorithm, params):
    write_titled_blocks(ROOT / "docs/experiments.md")
    agent = rltui.train(env_id, algorithm, steps=5_000, params=params)
    agent.save("agent.safetensors")
    assert commands.run_rltui("export", "agent.safetensors", "--out", "out").returncode == 0
    act, network = runpy.run_path("loader.py")["act"], torch.load("out/network.pt", weights_only=True)
    space = gym.make(env_id).observation_space
    space.seed(0)
    observations = [space.sample() for _ in range(100)]
    expected = [agent.act(observation) for observation in observations]
    actual = [act(network, observation) for observation in observations]
    assert np.ptp(expected) > 0
    np.testing.assert_allclose(actual, expected, atol=1e-4)


@pytest.mark.parametrize(("algorithm", "is_hybrid"), [("dqn", False), ("ppo", False), ("ppo", True)])
def test_documented_loader_applies_the_masks_of_components(algorithm, is_hybrid):
    discrete_space = gym.spaces.MultiDiscrete([2, 3], start=[1, -1])
    action_space = gym.spaces.Tuple([discrete_space, gym.spaces.Box(2, 5, (1,))]) if is_hybrid else discrete_space
    observation_space = gym.spaces.Box(-1, 1, (3,), seed=0)
    agent = rltui.train(lambda: RandomObservationEnv(observation_space, action_space), algorithm, steps=8)
    write_titled_blocks(ROOT / "docs/experiments.md")
    write_state_dict(agent.policy, agent.get_evaluator().task, Path("network.pt"))
    act, network = runpy.run_path("loader.py")["act"], torch.load("network.pt", weights_only=True)
    for mask in ([1, 1, 1, 1, 1], [0, 1, 1, 0, 0], [1, 0, 0, 1, 1]):
        observation = observation_space.sample()
        np.testing.assert_allclose(act(network, observation, mask), np.hstack(agent.act(observation, mask)), atol=1e-5)
