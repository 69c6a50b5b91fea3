"""Value iteration (Bellman, 1957): V(s) ← max Σ p (r + γ V(s'))."""

from rltui.algorithms.planning.planner import Planner
from rltui.core.spaces import Array


class ValueIteration(Planner):
    """Each sweep applies the Bellman optimality backup."""

    def compute_next_values(self) -> Array:
        return self.mdp.compute_max_values(self.get_masked_q())
