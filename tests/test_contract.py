"""Contract tests for every registered algorithm and environment. New registrations are included automatically."""

from dataclasses import replace
from functools import cache
from itertools import combinations, islice

import numpy as np
import pytest

from rltui import registry
from rltui.charts.curve import CurveView, compute_full_x_range, draw_curve
from rltui.charts.environment import draw_environment
from rltui.charts.heatmap import draw_heatmap
from rltui.charts.heatmap_cells import HEATMAP_MODES, HeatmapData, HeatmapView
from rltui.charts.scales import HysteresisColorScale
from rltui.charts.style import ChartStyle
from rltui.core.errors import DivergedError
from rltui.core.metrics.definitions import DEFAULT_TABS
from rltui.core.rendering.canvas import BLANK_CELL, Canvas
from rltui.diagnostics.snapshot import Snapshot
from rltui.run.config import Budget, create_config, fill_defaults, get_settings
from rltui.run.run import Run
from rltui.run.training_loop import TrainingLoop
from tests.support import toys
from tests.support.runs import compute_fingerprint, save_and_resume, train_run

STEPS = 160
RESUME_STEP = 43  # Mid-episode, mid-rollout, and between both gradient steps and target network syncs.
SHORT_EPISODE_ARGS = {"max_episode_steps": 25}
# Applied to each algorithm that declares the setting; small enough that every mechanism runs within STEPS.
TINY_PARAMS = {
    "evaluate_every": 80,
    "epsilon_span": 100,
    "epsilon_decay": 0.95,
    "learning_rate": 0.02,
    "width": 8,
    "copies": 2,
    "warmup": 16,
    "batch_size": 8,
    "buffer_size": 64,
    "updates_per_tick": 0.25,
    "target_every": 3,
    "rollout": 16,
    "epochs": 2,
    "minibatches": 2,
}
COMPATIBLE_PAIRS = [
    (env.id, algorithm.name)
    for env in registry.get_env_definitions().values()
    for algorithm in registry.get_algorithms().values()
    if not (registry.get_incompatibility(env, algorithm) or registry.get_missing_dependency(env))
    # The robots share all their code, so one of them suffices for every algorithm.
    and (not env.is_high_dimensional or env.id == "Reacher-v5" or algorithm is registry.select_default_algorithm(env))
]
# These take effect only after STEPS, or need the user's code. Each has tests of its own.
UNTESTED_SETTINGS = ("adapt_ranges", "center_values", "network")


def get_tiny_params(algorithm):
    return {
        setting.name: max(TINY_PARAMS[setting.name], setting.low)
        for setting in get_settings(algorithm)
        if setting.name in TINY_PARAMS
    }


def make_tiny_config(env, algorithm, values=None):
    """Build a config from `values` if given, otherwise from the pair's preset overridden by TINY_PARAMS."""
    env_args = SHORT_EPISODE_ARGS if env.built_in else {}
    config = create_config(env, algorithm.name, env_args=env_args, budget=Budget(STEPS)).with_jobs(1)
    return replace(config, params=values or fill_defaults(algorithm, {**config.params, **get_tiny_params(algorithm)}))


def render_charts(snapshot):
    """Yield (name, canvas) for every chart that the app can draw from `snapshot`."""
    task, history, style = snapshot.task, snapshot.history, ChartStyle()
    for metric in DEFAULT_TABS:
        canvas, view = Canvas(48, 12), CurveView(metric)
        draw_curve(canvas, history, view, compute_full_x_range(history, view, STEPS), style)
        yield metric.label, canvas
    heatmap_data = HeatmapData(snapshot.policy, snapshot.visits, task.board, task.definition.state_names)
    axis_indices = task.definition.default_axes if len(task.spaces.axes) > 1 else (0, 0)
    for mode in HEATMAP_MODES:
        canvas = Canvas(48, 14)
        draw_heatmap(
            canvas,
            heatmap_data,
            HeatmapView(mode, axis_indices),
            style,
            HysteresisColorScale(),
            snapshot.time_step.observation,
        )
        yield mode, canvas
    canvas = Canvas(48, 14)
    draw_environment(canvas, task, snapshot.time_step, style)
    yield "environment", canvas


@pytest.mark.parametrize(("env", "algorithm_name"), COMPATIBLE_PAIRS)
def test_compatible_pair_trains_deterministically_resumes_and_renders(env, algorithm_name):
    config = make_tiny_config(registry.get_env_definition(env), registry.get_algorithm(algorithm_name))
    uninterrupted = Run(config)
    untrained = compute_fingerprint(uninterrupted)
    TrainingLoop(uninterrupted).run_to_end()
    final = compute_fingerprint(uninterrupted)
    assert uninterrupted.finished
    assert any(final[name] != untrained.get(name) for name in final if name.startswith("learner."))
    assert all(np.isfinite(array).all() for array in uninterrupted.get_policy().arrays.values())
    assert np.isfinite(uninterrupted.latest_evaluation.value)

    interrupted = train_run(config, RESUME_STEP)
    resumed = save_and_resume(interrupted)
    TrainingLoop(interrupted).run_to_end()
    assert compute_fingerprint(interrupted) == final, "runs with the same seed differ"
    TrainingLoop(resumed).run_to_end()
    assert compute_fingerprint(resumed) == final, "the resumed run differs from the uninterrupted run"

    for name, canvas in render_charts(Snapshot.from_run(uninterrupted, "contract", "finished")):
        assert any(cell != BLANK_CELL for row in canvas.cells for cell in row), f"{name} is blank"
    assert compute_fingerprint(uninterrupted) == final, "rendering mutated the run"


@cache
def select_test_envs(algorithm_name):
    """Return up to three compatible environments per EnvProperties value; some settings affect only some of them."""
    algorithm, envs_by_properties = registry.get_algorithm(algorithm_name), {}
    for env in (*registry.get_env_definitions().values(), registry.get_env_definition(toys.MaskedActionEnv)):
        if not registry.get_incompatibility(env, algorithm):
            envs_by_properties.setdefault(env.properties, []).append(env)
    return [env for group in envs_by_properties.values() for env in group[: 1 if group[0].is_high_dimensional else 3]]


def generate_applicable_params(algorithm, setting, properties):
    """Yield up to three parameter sets in which `setting` applies: the defaults with 0, 1 or 2 options changed."""
    defaults = fill_defaults(algorithm, get_tiny_params(algorithm))
    switches = [
        (other.name, value)
        for other in get_settings(algorithm)
        if other is not setting and (other.choices or isinstance(other.default, bool))
        for value in get_alternative_values(other, defaults[other.name], None)
    ]
    candidates = (defaults | dict(overrides) for count in range(3) for overrides in combinations(switches, count))
    return islice((values for values in candidates if setting.is_applicable(values, properties)), 3)


def get_alternative_values(setting, value, env):
    if isinstance(value, bool):
        return [not value]
    if setting.choices:
        return [choice for choice in setting.choices if choice != value]
    if isinstance(value, list):
        return [[[axis.low / 3, axis.high / 2] for axis in env.axes]]
    nearby = (value / 2, value * 2) if value else (min(setting.high / 2, 5), setting.min_nonzero)
    clipped = (
        type(value)(min(max(number, setting.low), setting.high)) for number in (*nearby, setting.low, value * 50)
    )
    return [other for other in dict.fromkeys(clipped) if other != value]


def compute_observable_result(config, changes=None):
    """Train a run and return its user-visible results, excluding values that only repeat a setting."""
    run = Run(config)
    try:
        if changes:
            TrainingLoop(run).advance(Budget(1))
            run.change_settings(changes)
        TrainingLoop(run).run_to_end()
    except DivergedError:
        return "diverged"
    visited = (run.get_policy().get_visit_counts() or run.env.metrics.estimate_visit_counts()).observations
    outputs = run.get_policy().compute_outputs(run.task.mdp.observations if run.task.mdp else visited)
    arrays = (outputs.action_outputs, outputs.state_values, run.get_history().episodes.mean_returns)
    return [None if array is None else array.tobytes() for array in arrays], run.get_history().evaluations


@pytest.mark.parametrize(
    ("algorithm_name", "name"),
    [
        (algorithm.name, setting.name)
        for algorithm in registry.get_algorithms().values()
        for setting in get_settings(algorithm)
        if setting.name not in UNTESTED_SETTINGS
    ],
)
def test_applicable_setting_affects_training(algorithm_name, name):
    algorithm = registry.get_algorithm(algorithm_name)
    setting = next(setting for setting in get_settings(algorithm) if setting.name == name)
    unverified_modes = {"from the start", "while running"} if setting.live else {"from the start"}
    applies = False
    for env in select_test_envs(algorithm_name):
        for values in generate_applicable_params(algorithm, setting, env.properties):
            applies, config = True, make_tiny_config(env, algorithm, values)
            baseline = compute_observable_result(config)
            for value in get_alternative_values(setting, values[name], env):
                if (
                    "from the start" in unverified_modes
                    and compute_observable_result(replace(config, params=values | {name: value})) != baseline
                ):
                    unverified_modes.remove("from the start")
                if "while running" in unverified_modes and compute_observable_result(config, {name: value}) != baseline:
                    unverified_modes.remove("while running")
                if not unverified_modes:
                    return
    assert not applies, f"{name} is ignored {' and '.join(sorted(unverified_modes))}"
    assert setting not in algorithm.settings, f"{name} is never applicable"
