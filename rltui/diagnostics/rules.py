"""The coach's rules. Each takes a run's statistics, and returns a `Diagnosis` if it detects its problem."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rltui.core.settings import SettingValues
from rltui.diagnostics.snapshot import Snapshot
from rltui.run.config import UNLIMITED
from rltui.utils.formatting import format_abbreviated, format_number

MIN_SUGGESTED_LEARNING_RATE = 1e-4


class Diagnosis(NamedTuple):
    """A detected `problem`, and the setting `changes` that should fix it, which `remedy` describes."""

    problem: str
    remedy: str
    changes: SettingValues
    needs_restart: bool = True
    rule: str = ""  # The name of the rule's function.


@dataclass(frozen=True)
class RunStatistics:
    """The quantities that the rules derive from `snapshot`."""

    snapshot: Snapshot

    @property
    def settings(self) -> SettingValues:
        """The current values of the applicable settings."""
        return self.snapshot.config.select_applicable(self.snapshot.settings)

    @property
    def budget_fraction(self) -> float:
        """The fraction used of the run's or the preset's budget, whichever is higher, in case the run's is huge."""
        history = self.snapshot.history
        budgets = (self.snapshot.budget, self.snapshot.config.get_preset_config().budget)
        return max(budget.get_fraction_used(history.steps, history.episode_count) for budget in budgets)

    @property
    def epsilon(self) -> float | None:
        """The current ε, or None if exploration is not ε-greedy."""
        return self.snapshot.scheduled_values.get("epsilon")

    def is_unsolved(self, after_fraction: float) -> bool:
        """Return whether the run is still unsolved after 10 episodes and `after_fraction` of its budget."""
        snapshot = self.snapshot
        return self.budget_fraction >= after_fraction and not snapshot.solved and snapshot.history.episode_count >= 10

    @property
    def episode_length(self) -> float:
        """The mean length of recent episodes, in steps."""
        return float(self.snapshot.history.episodes.lengths[-50:].mean())

    @property
    def all_returns_negative(self) -> bool:
        """Whether every return is negative. Values then fall with each update, so untried actions become greedy."""
        return bool(self.snapshot.history.episodes.max_returns.max() < 0)


def detect_divergence(stats: RunStatistics) -> Diagnosis | None:
    """Suggest a lower learning rate if the values diverged."""
    if not stats.snapshot.diverged or "learning_rate" not in stats.settings:
        return None
    tuned_rate = stats.snapshot.config.get_tuned_config().params["learning_rate"]
    rate = max(min(stats.settings["learning_rate"] / 10, tuned_rate), MIN_SUGGESTED_LEARNING_RATE)
    return Diagnosis("The values diverged.", f"learn at {rate:g}", {"learning_rate": rate})


def detect_unscaled_inputs(stats: RunStatistics) -> Diagnosis | None:
    """Suggest input scaling if one observation dimension has at least 5 times the range of another."""
    if stats.settings.get("scale_inputs", True) or not stats.is_unsolved(after_fraction=0.05):
        return None
    ranges = np.ptp(stats.snapshot.visits.observations, axis=0)
    widest, narrowest = ranges.argmax(), np.where(ranges > 0, ranges, np.inf).argmin()
    if ranges[widest] < 5 * ranges[narrowest] or not ranges[narrowest]:
        return None
    axes = stats.snapshot.task.spaces.axes
    problem = f"{axes[widest].name} spans {ranges[widest] / ranges[narrowest]:.0f}× more than {axes[narrowest].name}."
    return Diagnosis(problem, "scale the inputs", {"scale_inputs": True})


def detect_small_buffer(stats: RunStatistics) -> Diagnosis | None:
    """Suggest a larger replay buffer if rare successful episodes are, or would be, evicted from it."""
    buffer_size, history = stats.settings.get("buffer_size"), stats.snapshot.history
    success_threshold = stats.snapshot.task.definition.success_threshold
    if not (buffer_size and success_threshold is not None and stats.is_unsolved(after_fraction=0.1)):
        return None
    buffer_episodes = max(round(buffer_size / stats.episode_length), 1)
    success_steps = history.episodes.end_steps[history.episodes.max_returns >= success_threshold]
    if len(success_steps):
        longest_gap_steps = np.diff(np.append(success_steps, history.steps)).max()
        is_too_small = longest_gap_steps > buffer_size  # At some point, the buffer contained no success.
    else:
        is_too_small = history.returns_constant and history.episode_count > 2 * buffer_episodes and buffer_episodes < 25
    if not is_too_small:
        return None
    verb = "forgets" if len(success_steps) else "would lose"
    problem = f"The buffer {verb} a success in {buffer_episodes} episode{'s' if buffer_episodes > 1 else ''}."
    new_size = min(max(25 * buffer_size, 50_000), 10**6)
    return Diagnosis(problem, f"keep {format_abbreviated(new_size)} steps", {"buffer_size": new_size})


def detect_early_epsilon_decay(stats: RunStatistics) -> Diagnosis | None:
    """Suggest a slower schedule if ε fell to 0.1 or less before any reward was found."""
    if stats.epsilon is None or stats.epsilon > 0.1:
        return None
    if not (stats.is_unsolved(after_fraction=0.15) and stats.snapshot.history.returns_constant):
        return None
    # With initial_q >= 0, a table explores without ε: its values are tied, or untried actions have the highest.
    if stats.settings.get("initial_q", -1) >= 0:
        return None
    # Decay over half the run's budget, or half the preset's if the run's is at least 10 times larger.
    run_budget, preset_budget = stats.snapshot.budget, stats.snapshot.config.get_preset_config().budget
    budget = run_budget if run_budget.get_fraction_used(*preset_budget) > 0.1 else preset_budget
    unit, duration = ("episode", budget.episodes) if budget.steps == UNLIMITED else ("step", budget.steps)
    changes = {
        "epsilon_schedule": "linear",
        "epsilon_start": 1.0,
        "epsilon_per": unit,
        "epsilon_span": min(max(duration // 2, 1), 10**9),
    }
    return Diagnosis("ε was gone before the first success.", "lower it slowly", changes)


def detect_missing_reward(stats: RunStatistics) -> Diagnosis | None:
    """Suggest repeated random actions or optimistic initial values if every episode has had the same return."""
    history, settings, problem = stats.snapshot.history, stats.settings, "No reward has been found yet."
    if not (stats.is_unsolved(after_fraction=0.15) and history.returns_constant):
        return None
    if settings.get("hold_random", 40) < 10:
        return Diagnosis(problem, "hold each random action", {"hold_random": 40}, needs_restart=False)
    optimistic_q = 0.0 if stats.all_returns_negative else float(history.episodes.max_returns.max()) + 1
    if settings.get("initial_q", optimistic_q) < optimistic_q <= 1000:
        return Diagnosis(problem, f"start every Q at {optimistic_q:g}", {"initial_q": optimistic_q})
    return None


def detect_high_epsilon(stats: RunStatistics) -> Diagnosis | None:
    """Suggest a low constant ε if it is still 0.3 or more late in the run."""
    if stats.epsilon is None or stats.epsilon < 0.3 or not stats.is_unsolved(after_fraction=0.7):
        return None
    if stats.snapshot.history.returns_constant and not stats.all_returns_negative:
        return None
    problem = f"ε is still {stats.epsilon:.2f} near the end."
    return Diagnosis(problem, "hold it at 0.05", {"epsilon": 0.05}, needs_restart=False)


def detect_score_collapse(stats: RunStatistics) -> Diagnosis | None:
    """Suggest a lower learning rate if the last three scores are far below a good earlier peak."""
    scores = np.array([evaluation.value for evaluation in stats.snapshot.history.evaluations])
    if len(scores) < 8 or "learning_rate" not in stats.settings or stats.snapshot.solved:
        return None
    if stats.settings["learning_rate"] < stats.snapshot.config.get_tuned_config().params["learning_rate"]:
        return None  # The learning rate is already low, so it is not the cause.
    lowest, peak, recent = scores.min(), scores[:-3].max(), scores[-3:].max()
    reward_threshold = stats.snapshot.task.reward_threshold
    peak_was_good = reward_threshold is None or peak - lowest > 0.8 * (reward_threshold - lowest)
    if not peak_was_good or peak - recent <= 0.4 * (peak - lowest):
        return None
    rate = max(float(f"{stats.settings['learning_rate'] / 5:.2g}"), MIN_SUGGESTED_LEARNING_RATE)
    problem = f"The score fell from {format_number(peak)} to {format_number(recent)}."
    return Diagnosis(problem, f"learn at {rate:g}", {"learning_rate": rate})


def detect_poor_binning(stats: RunStatistics) -> Diagnosis | None:
    """Suggest the tuned bins if most states of the table are never visited, or if too few states are."""
    visit_counts = stats.snapshot.policy.arrays.get("visit_counts")
    if "bins" not in stats.settings or visit_counts is None or not stats.is_unsolved(after_fraction=0.3):
        return None
    if stats.snapshot.history.returns_constant:  # Exploration limits the visits, not the bins.
        return None
    state_count, action_count = visit_counts.shape
    visited_count = np.count_nonzero(visit_counts @ np.ones(action_count))
    tuned_params = stats.snapshot.config.get_tuned_config().params
    changes = {"bins": tuned_params["bins"], "ranges": tuned_params["ranges"]}
    if visited_count < 0.1 * state_count:
        problem = f"Only {visited_count:,} of {format_abbreviated(state_count)} states are ever used."
        return Diagnosis(problem, "fit the bins", changes)
    if visited_count < 4 ** len(stats.snapshot.task.spaces.axes) / 2 or visited_count < 100:
        return Diagnosis(f"{visited_count:,} states are too few to tell much apart.", "use finer bins", changes)
    return None


def detect_short_horizon(stats: RunStatistics) -> Diagnosis | None:
    """Suggest a higher γ if the effective horizon 1 / (1 - γ) is at most a third of the episode length."""
    gamma = stats.settings.get("gamma", 1)
    if gamma == 1 or not stats.is_unsolved(after_fraction=0.3):
        return None
    horizon, episode_length = 1 / (1 - gamma), stats.episode_length
    if horizon > episode_length / 3:
        return None
    min_horizon = max(episode_length / 2, 5 * horizon)
    new_gamma = next((candidate for candidate in (0.9, 0.99) if 1 / (1 - candidate) >= min_horizon), 0.999)
    problem = f"γ sees {horizon:.0f} step{'s' if horizon >= 1.5 else ''} ahead; episodes last {episode_length:.0f}."
    return Diagnosis(problem, f"set γ to {new_gamma}", {"gamma": new_gamma})


# In descending order of severity.
RULES: tuple[Callable[[RunStatistics], Diagnosis | None], ...] = (
    detect_divergence,
    detect_unscaled_inputs,
    detect_small_buffer,
    detect_missing_reward,
    detect_early_epsilon_decay,
    detect_high_epsilon,
    detect_poor_binning,
    detect_short_horizon,
    detect_score_collapse,
)


def diagnose_run(snapshot: Snapshot) -> list[Diagnosis]:
    """Return the problems detected in `snapshot`, the most severe first."""
    config, stats = snapshot.config, RunStatistics(snapshot)
    if not snapshot.history.steps or not config.algorithm.steps_env or config.algorithm.plugin_path:
        return []
    # A built-in environment's tuned values are known to work, so report only settings that differ from them.
    tuned_params = config.get_tuned_config().params if config.definition.built_in else None
    diagnoses = []
    for rule in RULES:
        diagnosis = rule(stats)
        if not diagnosis or all(snapshot.settings[name] == value for name, value in diagnosis.changes.items()):
            continue
        differs_from_tuned = tuned_params is None or any(
            snapshot.settings[name] != tuned_params[name] for name in _get_related_settings(diagnosis, snapshot)
        )
        if differs_from_tuned or rule is detect_divergence:
            diagnoses.append(diagnosis._replace(rule=rule.__name__))
    return diagnoses


def _get_related_settings(diagnosis: Diagnosis, snapshot: Snapshot) -> set[str]:
    """Return the names of the settings that `diagnosis` changes, and of all others in their groups."""
    settings = snapshot.config.settings
    groups = {setting.group for setting in settings if setting.name in diagnosis.changes and setting.group}
    return {*diagnosis.changes, *(setting.name for setting in settings if setting.group in groups)}
