"""Adam for flat parameter vectors."""

import torch
from torch import Tensor
from torch.optim.adam import adam

from rltui.algorithms.deep.network import FlatParameters
from rltui.core.errors import DivergedError
from rltui.core.serialization.state_dict import Stateful

MAX_LOSS = 1e30


class FlatAdam(Stateful):
    """Optimizes `networks` with torch's functional fused Adam. Constructing `torch.optim.Adam` takes a second.

    A nonzero `max_grad_norm` clips the norm of their combined gradient.
    """

    state_attributes = ("exp_avg", "exp_avg_sq", "step_counts")

    def __init__(self, *networks: FlatParameters, max_grad_norm: float = 0) -> None:
        self._parameters = [parameter for network in networks for parameter in network.parameters]
        self._vectors = [network.vector for network in networks]
        self._max_grad_norm = max_grad_norm
        sizes = [len(vector) for vector in self._vectors]
        self._gradient, exp_avg, exp_avg_sq = (torch.zeros(sum(sizes), dtype=torch.float32) for _ in range(3))
        step_counts = torch.zeros(len(networks), dtype=torch.float32)
        self.exp_avg, self.exp_avg_sq, self.step_counts = exp_avg.numpy(), exp_avg_sq.numpy(), step_counts.numpy()
        # The same memory, split by network as `adam` takes it.
        self._gradients = list(self._gradient.split(sizes))
        self._exp_avgs = list(exp_avg.split(sizes))
        self._exp_avg_sqs = list(exp_avg_sq.split(sizes))
        self._step_counts = list(step_counts.unbind())

    def step(self, loss: Tensor, learning_rate: float) -> float:
        """Backpropagate the scalar `loss` and take one step. Returns the value of `loss`.

        Raises:
            DivergedError: `loss` is NaN or exceeds MAX_LOSS.
        """
        loss_value = loss.item()
        if not abs(loss_value) < MAX_LOSS:
            raise DivergedError
        gradients = torch.autograd.grad(loss, self._parameters, materialize_grads=True)
        torch.cat([gradient.ravel() for gradient in gradients], out=self._gradient)
        if self._max_grad_norm and (norm := self._gradient.norm().item()) > self._max_grad_norm:
            self._gradient.mul_(self._max_grad_norm / norm)
        adam(
            self._vectors,
            self._gradients,
            self._exp_avgs,
            self._exp_avg_sqs,
            [],
            self._step_counts,
            fused=True,
            amsgrad=False,
            beta1=0.9,
            beta2=0.999,
            lr=learning_rate,
            weight_decay=0,
            eps=1e-8,
            maximize=False,
        )
        return loss_value
