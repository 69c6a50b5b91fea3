import tracemalloc

import pytest

from rltui.core.errors import InputError
from rltui.run.run import Run
from tests.support.runs import make_default_config


@pytest.mark.parametrize(
    ("algorithm", "settings"),
    [
        ("q-learning", {"bins": 1000}),
        ("double-q", {"bins": 72}),
        ("dyna-q", {"bins": 20, "outcomes_kept": 256}),
        ("tile-sarsa", {"bins": 40, "tilings": 64}),
    ],
)
def test_oversized_table_is_rejected_before_allocation(algorithm, settings):
    Run(make_default_config("CartPole-v1", algorithm))  # So that imports are not counted.
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=r"states would need [\d,]+ MB.*fewer bins"):
            Run(make_default_config("CartPole-v1", algorithm, **settings))
        assert tracemalloc.get_traced_memory()[1] < 2**24
    finally:
        tracemalloc.stop()
