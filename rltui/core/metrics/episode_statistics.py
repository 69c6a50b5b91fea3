"""Step and episode statistics that kernels update, in a fixed amount of memory."""

import math
from typing import NamedTuple

import numpy as np

from rltui.core.jit.decorators import jit_function
from rltui.core.jit.rng import create_rng_state, sample_integer
from rltui.core.spaces import Array

MAX_BUCKETS = 2048
MAX_RESERVOIR_ROWS = 16_384
MAX_RESERVOIR_ELEMENTS = 2**18  # Wide observations get fewer rows.

# Indices into `counters`.
STEPS, EPISODES, BUCKET_INDEX, BUCKET_SIZE, SUCCESS_STEP, SUCCESS_EPISODE, RESERVOIR_SIZE, NEXT_RESERVOIR_STEP = range(
    8
)
# Columns of `buckets`. The columns from FIRST_GAUGE on correspond to the entries of `gauges`.
EPISODE_COUNT, END_STEP, RETURN_SUM, MIN_RETURN, MAX_RETURN, LENGTH_SUM, FIRST_GAUGE = range(7)
# Indices into `gauges`: the current ε, then a sum and a count for each metric, starting with the loss.
EPSILON, LOSS_SUM, LOSS_COUNT = range(3)


class EpisodeStatistics(NamedTuple):
    """A run's statistics in the form that kernels take."""

    counters: Array
    gauges: Array  # What the learner has recorded since the last episode ended.
    buckets: Array  # One row for each BUCKET_SIZE episodes. When all rows are full, adjacent pairs are merged.
    observation_reservoir: Array  # A uniform sample of all observations, of shape (rows, observation_size).
    rng_state: Array
    success_threshold: float  # The return at which an episode counts as a success.


def create_statistics(
    seed: int, observation_size: int, sample_observations: bool, success_threshold: float | None
) -> EpisodeStatistics:
    """Allocate empty statistics. Without `sample_observations`, the reservoir has no rows."""
    counters = np.zeros(8, np.int64)
    counters[BUCKET_SIZE] = 1
    counters[NEXT_RESERVOIR_STEP] = 0 if sample_observations else np.iinfo(np.int64).max
    row_count = min(MAX_RESERVOIR_ROWS, MAX_RESERVOIR_ELEMENTS // observation_size) if sample_observations else 0
    gauges = np.array([math.nan, 0, 0])
    return EpisodeStatistics(
        counters,
        gauges,
        np.zeros((MAX_BUCKETS, FIRST_GAUGE + len(gauges))),
        np.zeros((row_count, observation_size), np.float32),
        create_rng_state(seed, "trail"),
        math.inf if success_threshold is None else float(success_threshold),
    )


@jit_function
def record_loss(statistics: EpisodeStatistics, loss: float) -> None:
    """Add `loss` to the loss metric. It has fixed indices, so that kernels need not look up a name."""
    statistics.gauges[LOSS_SUM] += loss
    statistics.gauges[LOSS_COUNT] += 1


@jit_function
def record_step(statistics: EpisodeStatistics, observation: Array) -> None:
    """Count one step, and offer `observation`, of shape (observation_size,), to the reservoir."""
    counters, reservoir = statistics.counters, statistics.observation_reservoir
    counters[STEPS] += 1
    if counters[STEPS] < counters[NEXT_RESERVOIR_STEP]:
        return
    # Once the reservoir is full, a random row is replaced, at intervals that grow with the step count.
    capacity, size = len(reservoir), counters[RESERVOIR_SIZE]
    row = size if size < capacity else sample_integer(statistics.rng_state, capacity)
    for axis in range(len(observation)):
        reservoir[row, axis] = observation[axis]
    counters[RESERVOIR_SIZE] = min(size + 1, capacity)
    skipped_steps = sample_integer(statistics.rng_state, 2 * (counters[STEPS] // capacity))
    counters[NEXT_RESERVOIR_STEP] = counters[STEPS] + 1 + skipped_steps


@jit_function
def record_episode(statistics: EpisodeStatistics, episode_return: float, episode_length: int) -> None:
    """Add a completed episode, and the metrics recorded since the previous one, to the current bucket."""
    counters, gauges = statistics.counters, statistics.gauges
    counters[EPISODES] += 1
    if episode_return >= statistics.success_threshold and counters[SUCCESS_EPISODE] == 0:
        counters[SUCCESS_STEP], counters[SUCCESS_EPISODE] = counters[STEPS], counters[EPISODES]

    bucket = statistics.buckets[counters[BUCKET_INDEX]]
    is_empty = bucket[EPISODE_COUNT] == 0
    bucket[MIN_RETURN] = episode_return if is_empty else min(bucket[MIN_RETURN], episode_return)
    bucket[MAX_RETURN] = episode_return if is_empty else max(bucket[MAX_RETURN], episode_return)
    bucket[EPISODE_COUNT] += 1
    bucket[RETURN_SUM] += episode_return
    bucket[LENGTH_SUM] += episode_length
    bucket[END_STEP] = counters[STEPS]
    bucket[FIRST_GAUGE + EPSILON] = gauges[EPSILON]
    for index in range(LOSS_SUM, len(gauges)):
        bucket[FIRST_GAUGE + index] += gauges[index]
        gauges[index] = 0

    if bucket[EPISODE_COUNT] == counters[BUCKET_SIZE]:
        counters[BUCKET_INDEX] += 1
    if counters[BUCKET_INDEX] == MAX_BUCKETS:
        _merge_pairs(statistics.buckets)
        counters[BUCKET_INDEX] = MAX_BUCKETS // 2
        counters[BUCKET_SIZE] *= 2


@jit_function
def _merge_pairs(buckets: Array) -> None:
    for row in range(MAX_BUCKETS):
        for column in range(buckets.shape[1]):
            if row >= MAX_BUCKETS // 2:
                buckets[row, column] = 0
                continue
            earlier, later = buckets[2 * row, column], buckets[2 * row + 1, column]
            if column == MIN_RETURN:
                buckets[row, column] = min(earlier, later)
            elif column == MAX_RETURN:
                buckets[row, column] = max(earlier, later)
            elif column in (END_STEP, FIRST_GAUGE + EPSILON):
                buckets[row, column] = later
            else:
                buckets[row, column] = earlier + later
