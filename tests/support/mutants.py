"""Fuzzer that applies seeded mutations to agent files, then loads and trains each mutant.

It runs in a subprocess because an invalid array could crash a compiled kernel.
"""

import copy
import faulthandler
import random
import sys
import traceback
import warnings
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np

from rltui.api import Agent
from rltui.charts.curve import CurveView, compute_full_x_range, draw_curve
from rltui.charts.heatmap import draw_heatmap
from rltui.charts.heatmap_cells import HeatmapData, HeatmapView
from rltui.charts.scales import HysteresisColorScale, format_sparkline
from rltui.charts.style import ChartStyle
from rltui.core.errors import InputError, RunError
from rltui.core.rendering.canvas import Canvas
from rltui.diagnostics.snapshot import Snapshot
from rltui.run.config import Budget
from rltui.run.training_loop import TrainingLoop
from rltui.storage import agent_file, safetensors_io
from tests.support.runs import make_default_config, train_run

MUTANT_PATH = Path("mutant.safetensors")
NETWORK_PARAMS = {"width": 4, "copies": 2}
REPLAY_PARAMS = NETWORK_PARAMS | {"warmup": 10, "buffer_size": 40, "batch_size": 4, "updates_per_tick": 0.25}
BASE_CONFIGS = {
    "q-learning": ("CartPole-v1", {"bins": 3}),
    "monte-carlo": ("FrozenLake-v1", {}),
    "sarsa-lambda": ("FrozenLake-v1", {}),
    "dyna-q": ("rltui/Canteen-v0", {}),
    "tile-sarsa": ("MountainCar-v0", {"bins": 3, "tilings": 2}),
    "policy-iteration": ("FrozenLake-v1", {}),
    "dqn": ("FrozenLake-v1", REPLAY_PARAMS),
    "ppo": ("CartPole-v1", NETWORK_PARAMS | {"rollout": 8, "epochs": 1}),
    "sac": ("Pendulum-v1", REPLAY_PARAMS),
}
EDGE_CASE_VALUES = [None, True, -1, 0, 3, 10**12, 10**30, -1e300, float("nan"), float("inf"), "", "x", [], [[]], {}]
EDGE_CASE_NUMBERS = [-(10**9), -1, 0, 255, 10**9]


def save_base_agent(algorithm):
    """Save a small run mid-episode, after an evaluation and a setting change. Return its record and arrays."""
    env, params = BASE_CONFIGS[algorithm]
    run = train_run(make_default_config(env, algorithm, evaluate_every=30, **params), 20)
    run.change_settings({"gamma": 0.9})
    TrainingLoop(run).advance(Budget(50))
    agent_file.save_run(run, MUTANT_PATH, overwrite=True)
    return safetensors_io.read_file(MUTANT_PATH)


def mutate_bytes(rng, data):
    """Insert, replace or delete bytes of `data`, usually in the header. Write the mutant and describe it."""
    data = bytearray(data)
    header_size = 8 + int.from_bytes(data[:8], "little")
    offset = rng.randrange(rng.choice([8, header_size, header_size, len(data)]))
    data[offset : offset + rng.choice([0, 1, 1, 1, 40])] = rng.choice([b"", b"9", b'"', rng.randbytes(1)])
    MUTANT_PATH.write_bytes(data)
    return f"bytes at {offset}"


def mutate_record(rng, record, arrays):
    """Replace or delete one nested value of the JSON `record`. Write the mutant and describe it."""
    record = parent = copy.deepcopy(record)
    keys = [rng.choice([*record, *["spaces", "params"] * 4])]
    while isinstance(child := parent[keys[-1]], dict | list) and child and rng.random() < 0.85:
        parent = child
        keys.append(rng.choice(list(child) if isinstance(child, dict) else range(len(child))))
    parent[keys[-1]] = value = rng.choice(EDGE_CASE_VALUES)
    if missing := rng.random() < 0.15:
        del parent[keys[-1]]
    safetensors_io.write_file(MUTANT_PATH, record, arrays, durable=False)
    return f"record{keys} = {'missing' if missing else repr(value)}"


def mutate_array(rng, record, arrays):
    """Change the shape, dtype or values of one of `arrays`. Write the mutant and describe it."""
    name = rng.choice(sorted(name for name in arrays if not name.startswith("checkpoint")))
    array, number = arrays[name], rng.choice(EDGE_CASE_NUMBERS)
    mutations = {
        "flattened": array.ravel(),
        "with an extra axis": array[None],
        "emptied": np.atleast_1d(array)[:0],
        "doubled": np.concatenate([np.atleast_1d(array)] * 2),
        "cast to int32": array.astype(np.int32),
        f"filled with {number}": np.full(array.shape, number).astype(array.dtype),
        f"offset by {number}": (array + float(number)).astype(array.dtype),
        "filled with NaN": np.full(array.shape, np.nan).astype(array.dtype),
    }
    mutation = rng.choice([*mutations, *[f"filled with {number}"] * 3])
    safetensors_io.write_file(MUTANT_PATH, record, arrays | {name: mutations[mutation]}, durable=False)
    return f"{name} {mutation}"


def exercise_agent_file():
    """Use the mutant as the agent browser, the Python API and the playground do."""
    agent = agent_file.AgentFile(MUTANT_PATH)
    format_sparkline(agent.summary.curve, 10)
    Agent(agent).act(np.array([axis.low for axis in agent.spaces.axes]))
    run = agent.resume_run()
    run.extend_budget(Budget(24))
    try:
        TrainingLoop(run).advance(max_seconds=5)
    except RunError as error:  # Extreme but valid values may diverge; only a wrapped exception is a defect.
        if error.__cause__:
            raise
    snapshot, view = Snapshot.from_run(run, "mutant", "paused"), CurveView()
    x_range = compute_full_x_range(snapshot.history, view, snapshot.budget.steps)
    draw_curve(Canvas(30, 8), snapshot.history, view, x_range, ChartStyle())
    heatmap_data = HeatmapData(snapshot.policy, snapshot.visits, snapshot.task.board)
    heatmap_view = HeatmapView(axis_indices=(0, len(agent.spaces.axes) - 1))
    draw_heatmap(Canvas(30, 8), heatmap_data, heatmap_view, ChartStyle(), HysteresisColorScale())


def main(case_count, algorithms):
    """Run `case_count` mutants per algorithm. Print each unexpected exception, then the outcomes observed."""
    warnings.simplefilter("ignore")
    outcomes = Counter()
    for algorithm in algorithms:
        record, arrays = save_base_agent(algorithm)
        data = MUTANT_PATH.read_bytes()
        exercise_agent_file()
        for seed in range(case_count):
            rng = random.Random(f"{algorithm} {seed}")
            mutate = (mutate_record, mutate_array)[seed % 2]
            description = mutate(rng, record, arrays) if seed % 7 else mutate_bytes(rng, data)
            case = f"{algorithm}, {description}"
            Path("last-case.txt").write_text(case)
            faulthandler.dump_traceback_later(60, exit=True)
            outcome = "rejected"
            try:
                with suppress(InputError):
                    exercise_agent_file()
                    outcome = "trained"
            except Exception as error:
                frame = traceback.extract_tb((error.__cause__ or error).__traceback__)[-1]
                print(f"{case}: {error!r:.150} in {Path(frame.filename).name}:{frame.lineno}", flush=True)
            outcomes[outcome] += 1
    print(*sorted(outcomes))


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])
