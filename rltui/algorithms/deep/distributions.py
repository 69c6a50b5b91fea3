"""Action distributions. Each function returns log π(a | s), of shape (batch_size, 1), and the mean entropy or None."""

import math

from torch import Tensor

LOG_SQRT_TWO_PI = 0.5 * math.log(2 * math.pi)


def evaluate_categorical(logits: Tensor, actions: Tensor, needs_entropy: bool) -> tuple[Tensor, Tensor | None]:
    """Evaluate the indices `actions` (batch_size, 1) under the softmax of `logits` (batch_size, action_count)."""
    all_log_probs = logits.log_softmax(1)
    log_probs = all_log_probs.gather(1, actions.long())
    return log_probs, -(all_log_probs.exp() * all_log_probs).sum(1).mean() if needs_entropy else None


def evaluate_gaussian(
    means: Tensor, log_std: Tensor, actions: Tensor, needs_entropy: bool
) -> tuple[Tensor, Tensor | None]:
    """Evaluate `actions` under a diagonal Gaussian. It and `means` are (batch_size, size), and `log_std` (size,)."""
    z_scores = (actions - means) / log_std.exp()
    log_probs = (-0.5 * z_scores.square() - log_std - LOG_SQRT_TWO_PI).sum(1, keepdim=True)
    return log_probs, (log_std + LOG_SQRT_TWO_PI + 0.5).sum() if needs_entropy else None
