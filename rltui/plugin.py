"""Everything that an algorithm of your own needs. docs/your-own.md has a whole example."""

from rltui.algorithms.base import Algorithm, Learner
from rltui.algorithms.settings import GAMMA, LEARNING_RATE
from rltui.core.settings import Setting
from rltui.policies.features.discretizer import Grid
from rltui.policies.table import TablePolicy

__all__ = ["GAMMA", "LEARNING_RATE", "Algorithm", "Grid", "Learner", "Setting", "TablePolicy"]
