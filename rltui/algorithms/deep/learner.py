"""The base class of the deep learners: input encoding, layer sizes, the learning rate and divergence checks."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import torch

from rltui.algorithms.base import Learner
from rltui.algorithms.deep.module_network import ModuleNetwork
from rltui.algorithms.deep.network import FlatMLP, Network
from rltui.algorithms.deep.transition_buffer import get_action_ranges
from rltui.algorithms.torch_state import wrap_torch_object
from rltui.algorithms.update_trace import UpdateTrace
from rltui.core.errors import DivergedError
from rltui.core.jit.rng import Random
from rltui.core.serialization.state_dict import StateDict, ValidRange
from rltui.core.settings import SettingValues
from rltui.core.spaces import Array
from rltui.core.tasks.task import Task
from rltui.core.vector.monitored_env import MonitoredEnv, Transitions
from rltui.policies.features.encoder import Encoder
from rltui.policies.features.normalizer import Normalizer
from rltui.policies.networks.factories import get_network_factory

MIN_LEARNING_RATE_FRACTION = 0.02
MAX_RELATIVE_VALUE_ERROR = 1e4  # In multiples of the largest reward. A larger error counts as divergence.


class DeepLearner(Learner):
    """A learner with neural networks. Its `state_attributes` may also name torch modules and optimizers."""

    state_attributes: Any = ("actions", "repeat_steps_left", "random")

    def __init__(self, task: Task, settings: SettingValues, random: Random) -> None:
        super().__init__(task, settings, random)
        self.num_envs: int = settings["copies"]
        self.encoder = Encoder.from_spaces(task.spaces, settings["scale_inputs"])
        self.reward_scale: float = settings["reward_scale"]
        self._policy_reward_scale = np.array(self.reward_scale)
        self._normalizes_observations = settings["scale_inputs"] and settings["normalize_observations"]
        self.normalizer: Normalizer | None = None
        if self._normalizes_observations or settings["normalize_rewards"]:
            self.normalizer = Normalizer(len(task.spaces.axes), self.num_envs)
            self.state_attributes += ("normalizer", "encoder.offsets", "encoder.scales", "reward_scale")
        self.update_trace: UpdateTrace | None = None  # Of the last update, while `trace_enabled`.
        self.actions = np.zeros((self.num_envs, task.spaces.actions.width))  # See `Actions.decode_actions`.
        self.repeat_steps_left = np.zeros(self.num_envs, np.int64)  # Until each exploration sample is redrawn.

    def run_vector_steps(self, env: MonitoredEnv, num_vector_steps: int, max_episodes: int) -> None:
        # More threads slow down networks this small, and would make results depend on the thread count.
        previous_thread_count = torch.get_num_threads()
        torch.set_num_threads(1)
        try:
            with torch.enable_grad():
                super().run_vector_steps(env, num_vector_steps, max_episodes)
        finally:
            torch.set_num_threads(previous_thread_count)

    def get_layer_sizes(self, output_size: int, extra_input_size: int = 0) -> list[int]:
        """Return the sizes of an MLP whose input is an encoded observation and `extra_input_size` more values."""
        hidden_sizes = [self.settings["width"]] * self.settings["layers"]
        return [self.encoder.output_size + extra_input_size, *hidden_sizes, output_size]

    def create_network(
        self,
        output_size: int,
        extra_input_size: int = 0,
        activation: Callable[[torch.Tensor], torch.Tensor] = torch.relu_,
        ensemble_size: int = 0,
        last_layer_scale: float = 1,
    ) -> Network:
        """Create the user's network if there is one, else an MLP with `activation` and `last_layer_scale`."""
        sizes = self.get_layer_sizes(output_size, extra_input_size)
        if name := self.settings["network"]:
            seed = self.random.below(2**31)
            return ModuleNetwork(get_network_factory(name), sizes[0], output_size, ensemble_size, seed)
        return FlatMLP(sizes, activation, ensemble_size).reset_parameters(self.random, last_layer_scale)

    def get_policy_arrays(self, **networks: Network) -> dict[str, Array]:
        """Return the arrays of a `NetworkPolicy` that shares the memory of `networks` and of the encoder."""
        arrays = {**self.encoder._asdict(), "reward_scale": self._policy_reward_scale}
        if factory_name := self.settings["network"]:
            arrays["factory"] = np.frombuffer(factory_name.encode(), np.uint8)
        for name, network in networks.items():
            arrays |= network.get_policy_arrays(name)
        return arrays

    def step_env(self, env: MonitoredEnv) -> Transitions:
        """Apply `self.actions`, and add the results to the running statistics."""
        transitions = env.step(self.spaces.actions.decode_actions(self.actions))
        if self.normalizer:
            self.normalizer.add_transitions(transitions, self.settings["gamma"])
        return transitions

    def update_scaling(self) -> None:
        """Scale inputs and rewards by the running statistics as they are now, until the next call."""
        if self.normalizer and self._normalizes_observations:
            self.normalizer.update_encoder(self.encoder)
        if self.normalizer and self.settings["normalize_rewards"]:
            self._policy_reward_scale[...] = self.reward_scale = self.normalizer.compute_reward_scale()

    def load_state_dict(self, state: StateDict) -> None:
        super().load_state_dict(state)
        self._policy_reward_scale[...] = self.reward_scale

    def compute_learning_rate(self, env: MonitoredEnv) -> float:
        """Return the learning rate after exponential decay over `env.steps` steps."""
        half_life = self.settings["learning_rate_half_life"]
        fraction = max(0.5 ** (env.steps / half_life), MIN_LEARNING_RATE_FRACTION) if half_life else 1
        return self.settings["learning_rate"] * fraction

    def report_value_loss(self, env: MonitoredEnv, scaled_loss: float, rewards: Array) -> None:
        """Record `scaled_loss`, a mean squared error of scaled values, in reward units.

        Raises:
            DivergedError: The error is over MAX_RELATIVE_VALUE_ERROR times the largest of the unscaled `rewards`.
        """
        loss = scaled_loss / self.reward_scale**2
        if loss > MAX_RELATIVE_VALUE_ERROR**2:  # Checked first, since scanning `rewards` is slow.
            max_reward = max(np.abs(rewards).max(), 1 / self.reward_scale)
            if loss > (MAX_RELATIVE_VALUE_ERROR * max_reward) ** 2:
                raise DivergedError
        env.report_loss(loss)

    def describe_update(self, trace: UpdateTrace) -> None:
        update, self.update_trace = self.update_trace, None
        if update is None:
            reason = self.get_no_update_reason()
            trace.add_line(f"No update on this step: {reason}. N goes on to the next one.", "muted")
        else:
            trace.lines += update.lines
            trace.updated_entry, trace.updated = update.updated_entry, True

    def get_no_update_reason(self) -> str:
        """Return a clause for the microscope that says why the last vector step had no update."""
        raise NotImplementedError

    def discard_active_episodes(self) -> None:
        self.repeat_steps_left[:] = 0

    def get_valid_ranges(self) -> Iterable[ValidRange]:
        yield from get_action_ranges(self.spaces.actions, self.actions)
        yield ValidRange("reward_scale", self.reward_scale, 1e-300, 1e300)

    def _iterate_state_attributes(self) -> Iterable[tuple[str, Any, Any]]:
        return ((key, owner, wrap_torch_object(value)) for key, owner, value in super()._iterate_state_attributes())
