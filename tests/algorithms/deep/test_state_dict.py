"""State dicts of deep learners: torch modules, optimizers, and the optional replay buffer."""

import numpy as np
import pytest
import torch

from rltui.algorithms.deep.learner import DeepLearner
from rltui.run.config import Budget, create_config
from rltui.run.run import Run
from rltui.run.training_loop import TrainingLoop


class ModuleLearner(DeepLearner):
    state_attributes = ("network", "optimizer")

    def __init__(self, seed, width=3):
        torch.manual_seed(seed)
        self.reward_scale, self._policy_reward_scale = 1.0, np.array(1.0)
        self.network = torch.nn.Sequential(torch.nn.Linear(2, width), torch.nn.BatchNorm1d(width))
        self.optimizer = torch.optim.Adam(self.network.parameters(), lr=0.1)

    def get_valid_ranges(self):
        return ()

    def policy(self):
        raise NotImplementedError

    def take_gradient_step(self):
        self.optimizer.zero_grad()
        (self.network(torch.arange(8.0).reshape(4, 2)) - 1).pow(4).mean().backward()
        self.optimizer.step()


def test_module_and_optimizer_resume_exactly():
    original, restored = ModuleLearner(seed=0), ModuleLearner(seed=1)
    original.take_gradient_step()
    restored.load_state_dict(original.state_dict())
    for learner in (original, restored):
        learner.take_gradient_step()
    np.testing.assert_equal(restored.state_dict(), original.state_dict())
    assert restored.state_dict()["optimizer.0.step"] == 2


def test_module_of_another_shape_is_rejected():
    with pytest.raises(ValueError, match="size mismatch"):
        ModuleLearner(seed=0, width=4).load_state_dict(ModuleLearner(seed=0).state_dict())


def test_run_saved_without_its_replay_buffer_warms_up_again():
    config = create_config("CartPole-v1", "dqn", params={"copies": 1, "warmup": 100, "updates_per_tick": 1.0})
    original, restored = Run(config), Run(config)
    TrainingLoop(original).advance(Budget(150))
    restored.load_state_dict({key: value for key, value in original.state_dict().items() if "replay_buffer" not in key})

    TrainingLoop(restored).advance(Budget(249))
    assert restored.learner.update_count == original.learner.update_count == 51
    TrainingLoop(restored).advance(Budget(250))
    assert restored.learner.update_count == 52
