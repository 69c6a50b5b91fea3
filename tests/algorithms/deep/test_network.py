import pytest
import torch

from rltui.algorithms.deep.network import FlatMLP
from rltui.algorithms.deep.optimizer import FlatAdam
from rltui.core.jit.rng import Random, create_rng_state


def test_flat_mlp_and_flat_adam_match_torch():
    network = FlatMLP([3, 16, 2]).reset_parameters(Random(create_rng_state(0, "test")))
    reference_network = torch.nn.Sequential(torch.nn.Linear(3, 16), torch.nn.ReLU(), torch.nn.Linear(16, 2))
    with torch.no_grad():
        for source, target in zip(network.parameters, reference_network.parameters(), strict=True):
            target.copy_(source.t())
    optimizer, reference_optimizer = FlatAdam(network), torch.optim.Adam(reference_network.parameters(), lr=0.01)
    for inputs in torch.randn(40, 8, 3, generator=torch.Generator().manual_seed(0)):
        loss = (reference_network(inputs) - inputs[:, :2]).square().mean()
        reference_optimizer.zero_grad()
        loss.backward()
        reference_optimizer.step()
        actual_loss = optimizer.step((network(inputs) - inputs[:, :2]).square().mean(), 0.01)
        assert actual_loss == pytest.approx(loss.item(), rel=1e-4)
    for parameter, reference in zip(network.parameters, reference_network.parameters(), strict=True):
        torch.testing.assert_close(parameter.t(), reference, atol=1e-5, rtol=1e-4)
