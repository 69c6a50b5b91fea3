"""Flat actions and masks, against Gymnasium's own spaces."""

from dataclasses import asdict
from itertools import product

import numpy as np
import pytest
from gymnasium import spaces

from rltui.core.action_masks import convert_mask
from rltui.core.actions import Actions
from rltui.core.errors import InputError
from rltui.envs.gymnasium_spaces import convert_spaces
from tests.support.toys import RandomObservationEnv

BOX = spaces.Box(np.float32([-1, 0]), np.float32([3, 10]))
ACTION_SPACES = [
    spaces.MultiDiscrete([[2, 3], [4, 1]], start=[[-1, 0], [5, 2]]),
    spaces.MultiBinary(40),
    spaces.Tuple([spaces.Discrete(3, start=-1), spaces.Discrete(2)]),
    spaces.Tuple([BOX, spaces.Discrete(3), spaces.Box(0, 1, (), np.float64)]),
    spaces.Dict(force=BOX, mode=spaces.Dict(gear=spaces.Discrete(4), lights=spaces.MultiBinary(2))),
    spaces.Dict(left=BOX, right=BOX),
    spaces.Dict(only=spaces.Discrete(3)),
]


def convert_actions(action_space, factored=True):
    return convert_spaces(RandomObservationEnv(spaces.Discrete(2), action_space), factored).actions


@pytest.mark.parametrize("action_space", ACTION_SPACES, ids=str)
def test_every_network_output_decodes_to_a_member_of_the_space(action_space):
    actions = convert_actions(action_space)
    outputs = np.random.default_rng(0).normal(0, 2, (50, actions.output_size))
    rows = actions.decode_actions(actions.select_head_actions(outputs, None))
    assert all(action_space.contains(actions.to_gymnasium(row)) for row in rows)
    assert len(np.unique(rows, axis=0)) > 2
    assert Actions.from_json(asdict(actions)) == actions


def test_hybrid_action_has_the_values_of_its_heads_and_means():
    actions = convert_actions(spaces.Tuple([BOX, spaces.Discrete(3, start=5)]))
    row = actions.decode_actions(
        actions.select_head_actions(np.array([[0, 9, 1, 0.5, -7]]), np.array([[1, 0, 1, 1, 1]]))
    )
    force, mode = actions.to_gymnasium(row[0])
    assert (force.tolist(), mode) == ([2, 0], 7)


@pytest.mark.parametrize(
    ("action_space", "mask"),
    [
        (spaces.MultiDiscrete([3, 2]), (np.int8([1, 0, 1]), np.int8([0, 1]))),
        (spaces.MultiBinary(3), np.int8([0, 1, 2])),
        (spaces.Tuple([spaces.Discrete(2), spaces.Discrete(3)]), (np.int8([1, 1]), np.int8([0, 1, 1]))),
        (spaces.Dict(b=spaces.Discrete(2), a=spaces.Discrete(3)), {"a": np.int8([0, 0, 1]), "b": np.int8([1, 1])}),
    ],
    ids=["multi-discrete", "multi-binary", "tuple", "dict"],
)
def test_mask_allows_what_gymnasium_samples(action_space, mask):
    action_space.seed(0)
    expected = {spaces.flatten(action_space, action_space.sample(mask)).tobytes() for _ in range(100)}
    joint, factored = convert_actions(action_space, factored=False), convert_actions(action_space)
    joint_rows = np.flatnonzero(convert_mask(joint, mask))[:, None]
    head_indices = (np.flatnonzero(convert_mask(factored, mask)[head]) for head in factored.heads)
    factored_rows = factored.decode_actions(np.array(list(product(*head_indices))))
    for actions, rows in ((joint, joint_rows), (factored, factored_rows)):
        assert {spaces.flatten(action_space, actions.to_gymnasium(row)).tobytes() for row in rows} == expected


def test_concatenated_and_joint_masks():
    joint, factored = (convert_actions(spaces.MultiDiscrete([2, 3]), factored) for factored in (False, True))
    assert convert_mask(joint, [0, 1, 1, 1, 0]).tolist() == convert_mask(joint, [[0, 0, 0], [1, 1, 0]]).tolist()
    with pytest.raises(InputError, match="one for each joint action"):
        convert_mask(factored, np.ones(6))
    with pytest.raises(InputError, match="needs 5 entries"):
        convert_mask(factored, np.ones(4))
