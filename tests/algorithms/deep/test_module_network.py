"""The user's own torch networks."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

import rltui
from rltui.policies.networks import factories
from rltui.run.training_loop import TrainingLoop
from tests.support.commands import run_in_process
from tests.support.runs import compute_fingerprint, make_default_config, save_and_resume, train_run

NETWORK_SOURCE = """
import torch
from torch import nn

class Features(nn.Module):
    def __init__(self, observation_spec, output_size):
        super().__init__()
        self.register_buffer("projection", torch.randn(observation_spec.shape[0], 8))
        self.layers = nn.Sequential(nn.LayerNorm(8), nn.Dropout(), nn.Linear(8, output_size))
        self.unused = nn.Linear(1, 1)

    def forward(self, inputs):
        return self.layers((inputs @ self.projection).sin())
"""
NETWORK = "network.py:Features"


@pytest.fixture(autouse=True)
def network_file(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(factories, "_sources", {})
    Path("network.py").write_text(NETWORK_SOURCE)


@pytest.mark.parametrize(
    ("algorithm", "params"),
    [("dqn", {"warmup": 20}), ("ppo", {"rollout": 16}), ("sac", {"warmup": 50}), ("td3", {"warmup": 50})],
)
def test_network_trains_repeatably_and_resumes(algorithm, params):
    env = "CartPole-v1" if algorithm == "dqn" else "Pendulum-v1"
    config = make_default_config(env, algorithm, steps=70, network=factories.register_network(NETWORK), **params)
    global_state = torch.get_rng_state()
    run, resumed = train_run(config), save_and_resume(train_run(config, 55))
    TrainingLoop(resumed).run_to_end()
    assert compute_fingerprint(resumed) == compute_fingerprint(run)
    assert torch.equal(torch.get_rng_state(), global_state)

    observations = np.ones((1, len(run.task.spaces.axes)))
    policies = (run.checkpoint_store.checkpoints[0].policy, run.get_policy(), run.get_policy().clone())
    untrained, trained, cloned = (policy.compute_outputs(observations).action_outputs.tolist() for policy in policies)
    assert untrained != trained == cloned


def test_file_runs_a_network_only_if_it_is_named():
    options = ("--network", NETWORK, "--steps", 600, "--save", "agent")
    assert run_in_process("train", "CartPole", "ppo", *options)[0] == 0
    expected = rltui.load("agent").evaluate(episodes=3)
    factories._sources.clear()
    status, _, errors = run_in_process("eval", "agent")
    assert (status, "--network FILE.py:Features" in errors) == (2, True)
    output = run_in_process("eval", "agent", "--network", NETWORK, "--episodes", 3, "--json")[1]
    assert json.loads(output)["score"] == expected
    assert run_in_process("export", "agent", "--network", NETWORK, "--out", "export")[0] == 0
    assert torch.load("export/network.pt")["module.projection"].shape == (4, 8)

    Path("network.py").write_text(NETWORK_SOURCE.replace("8", "9"))
    with pytest.raises(rltui.InputError, match="not the one that was trained"):
        rltui.load("agent", network=NETWORK)


@pytest.mark.parametrize(
    ("network", "message"),
    [
        (torch.nn.Linear(4, 2), "not a module"),
        (lambda spec, size: torch.nn.Linear(spec.shape[0], 7), r"to \(2, 2\), not to \(2, 7\)"),
        (lambda spec, size: None, "not a torch.nn.Module"),
        (lambda: None, "observation_spec, output_size"),
    ],
)
def test_invalid_network_is_named(network, message):
    with pytest.raises(rltui.InputError, match=message):
        rltui.train("CartPole", "dqn", network=network)
