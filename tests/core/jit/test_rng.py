import numpy as np
import pytest

from rltui.core.jit.rng import Random, create_rng_state


def test_generator_matches_splitmix64_reference_values():
    reference = [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4, 0x06C45D188009454F]
    assert Random(np.zeros(1, np.uint64)).uniform(3).tolist() == [(bits >> 11) / 2**53 for bits in reference]


def test_normal_samples_have_standard_normal_quantiles():
    samples = Random(create_rng_state(0, "test")).normal(100_000)
    assert np.quantile(samples, [0.025, 0.1587, 0.5, 0.8413, 0.975]) == pytest.approx([-1.96, -1, 0, 1, 1.96], abs=0.03)


def test_streams_differ_by_seed_purpose_and_index():
    seeds = (0, 1, 2**32, 2**63 - 1)
    states = {
        create_rng_state(seed, purpose, index).item() for seed in seeds for purpose in "ab" for index in (0, 1, 2)
    }
    assert len(states) == 24
