import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rltui.core.errors import InputError
from rltui.core.spaces import Actions, Axis, Spaces
from rltui.policies.features.discretizer import Grid
from rltui.run.config import create_config
from rltui.run.run import Run

ACTIONS = Actions("discrete", ("left", "right"), (0,), (1,))
SINGLE_AXIS_SPACES = Spaces((Axis("x", -1, 1),), ACTIONS)
MIXED_SPACES = Spaces((Axis("x", -1, 1), Axis("card", -2, 2, discrete=True), Axis("y", 0, 10)), ACTIONS)


@pytest.mark.parametrize(
    ("value", "expected"),
    [(-1e300, 0), (-1.01, 0), (-1, 0), (-0.51, 0), (-0.5, 1), (0, 2), (0.99, 3), (1, 3), (1.01, 3), (1e300, 3)],
)
def test_out_of_range_values_are_clipped_to_edge_bins(value, expected):
    assert Grid.of(SINGLE_AXIS_SPACES, 4).states(np.array([[value]], float)).tolist() == [expected]


@given(st.integers(1, 12), st.integers(1, 12))
def test_bin_centers_discretize_to_their_own_states(x_bins, y_bins):
    grid = Grid.of(MIXED_SPACES, [x_bins, 0, y_bins])
    states = np.arange(x_bins * 5 * y_bins)
    assert grid.size == len(states)
    assert grid.states(grid.get_centers(states)).tolist() == states.tolist()


def test_tutorial_bin_edges_match_published_edges():
    grid = Run(create_config("CartPole-v1", "q-learning", preset="tutorial")).learner.grid
    bounds = np.array([4.8, 4, 0.418, 4])
    observations = np.random.default_rng(0).uniform(-1.5, 1.5, (5000, 4)) * bounds
    bin_indices = []
    for axis, bound in enumerate(bounds):
        published_edges = np.linspace(-bound, bound, 10)
        np.testing.assert_allclose(grid.get_bin_edges(axis)[:10], published_edges, atol=1e-6)
        bin_indices.append(np.maximum(np.digitize(observations[:, axis], published_edges) - 1, 0))
    assert grid.size == 10**4
    assert grid.states(observations).tolist() == np.ravel_multi_index(bin_indices, [10] * 4).tolist()


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"bins": [3, 3]}, "bins needs 4 entries"),
        ({"ranges": [[0, 1]]}, "ranges needs 4 entries"),
        ({"ranges": [[1, 0]] * 4}, "ranges must be"),
        ({"bins": 1000}, "fewer bins"),
    ],
)
def test_invalid_grid_settings_are_rejected(params, message):
    with pytest.raises(InputError, match=message):
        Run(create_config("CartPole-v1", "q-learning", params=params))
