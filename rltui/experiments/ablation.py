"""One-at-a-time ablation: each setting that differs between a baseline and a target config is swapped alone."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from rltui.core.errors import InputError
from rltui.experiments.curves import format_short_value
from rltui.experiments.jobs import Job, JobResult
from rltui.experiments.seeds import (
    FAILURE_NOTE,
    create_seed_jobs,
    format_cut_notes,
    get_scores,
    get_time_limit_cut,
    mark_cut_score,
)
from rltui.experiments.statistics import (
    FAILED_SCORE,
    Estimate,
    describe_difference,
    estimate_score,
    is_significant_difference,
)
from rltui.run.config import UNLIMITED, Budget, RunConfig

BASELINE_NAME, TARGET_NAME = "as it is", "all swapped"


class AblationEffect(NamedTuple):
    """The result of one variant, relative to the baseline."""

    name: str
    change: str  # Such as "0.5 → 0.9".
    score: Estimate
    gap_fraction: float | None  # The fraction of the baseline-to-target gap closed; None without a gap or a score.
    is_significant: bool  # Whether its scores differ significantly from the baseline's.
    failure_count: int  # The runs that diverged or crashed.
    cut_at: int | None  # The default time limit, if it truncated an evaluation episode.

    @property
    def table_cells(self) -> tuple[str, str, str, str, str]:
        """The name, the change, the score, the percentage of the gap closed, and a flag if it is not significant."""
        percentage = "" if self.gap_fraction is None or self.name == BASELINE_NAME else f"{self.gap_fraction:.0%}"
        flag = "luck?" if percentage and not self.is_significant else ""
        score = mark_cut_score(str(self.score), self.cut_at)
        failures = f" [{self.failure_count} failed]" if self.failure_count else ""
        return self.name, self.change, score + failures, percentage, flag


class Ablation:
    """The variants between the configs `baseline` and `target`, which share an environment and an algorithm.

    Attributes:
        variants: `(config, description of the change)` by name: the baseline, the target, then each single swap.
    """

    def __init__(self, baseline: RunConfig, target: RunConfig) -> None:
        if (baseline.definition.id, baseline.algorithm.name) != (target.definition.id, target.algorithm.name):
            raise InputError("The two runs need the same environment and algorithm.")
        self.variants = {BASELINE_NAME: (baseline, ""), TARGET_NAME: (replace(target, seed=baseline.seed), "")}
        groups: dict[str, list[str]] = {}
        for setting in baseline.settings:
            if setting.name not in (
                "evaluate_every",
                "evaluation_fraction",
            ):  # They affect only measurement, not learning.
                groups.setdefault(setting.group or setting.name, []).append(setting.name)
        for group_name, setting_names in groups.items():
            self._add_setting_variant(group_name, setting_names, baseline, target)
        if baseline.env_args != target.env_args:
            self.variants["environment"] = (replace(baseline, env_args=target.env_args), "its arguments")
        if baseline.budget != target.budget:
            change = " → ".join(_format_limits(baseline.budget) + _format_limits(target.budget))
            self.variants["budget"] = (replace(baseline, budget=target.budget), change)
        if len(self.variants) == 2:
            raise InputError("The two runs have the same settings, so there is nothing to swap.")

    def create_jobs(self, seed_count: int) -> list[Job]:
        """Create `seed_count` jobs for each variant, ordered by seed so that partial results are balanced."""
        jobs_by_variant = [
            create_seed_jobs(name, config, (), seed_count) for name, (config, _) in self.variants.items()
        ]
        return [job for same_seed_jobs in zip(*jobs_by_variant, strict=True) for job in same_seed_jobs]

    def compute_effects(self, results: Sequence[JobResult]) -> list[AblationEffect]:
        """Return the effects in `results`: the baseline, the target, then the swaps by descending `gap_fraction`."""
        scores = {name: _get_variant_scores(results, name) for name in self.variants}
        estimates = {name: estimate_score(values) for name, values in scores.items()}
        baseline_score, target_score = estimates[BASELINE_NAME].value, estimates[TARGET_NAME].value
        effects = [
            AblationEffect(
                name,
                change,
                estimates[name],
                _compute_gap_fraction(estimates[name].value, baseline_score, target_score),
                is_significant_difference(scores[name], scores[BASELINE_NAME]),
                scores[name].count(FAILED_SCORE),
                get_time_limit_cut(result for result in results if result.label == name),
            )
            for name, (_, change) in self.variants.items()
        ]
        baseline, target, *swaps = effects
        swaps.sort(key=lambda effect: (effect.gap_fraction is None, -(effect.gap_fraction or 0), effect.failure_count))
        return [baseline, target, *swaps]

    def describe_gap(self, results: Sequence[JobResult]) -> str:
        """Return a sentence on whether the target and the baseline differ significantly in `results`."""
        return describe_difference(
            (f"'{TARGET_NAME}'", f"'{BASELINE_NAME}'"),
            _get_variant_scores(results, TARGET_NAME),
            _get_variant_scores(results, BASELINE_NAME),
        )

    def _add_setting_variant(self, name: str, setting_names: list[str], baseline: RunConfig, target: RunConfig) -> None:
        """Add the baseline with `setting_names` taken from `target`, unless that swap has no effect."""
        baseline_applicable = baseline.select_applicable(baseline.params)
        params = {**baseline.params, **{key: target.params[key] for key in setting_names}}
        # Settings that become applicable through the swap also take the target's values.
        newly_applicable = baseline.select_applicable(params).keys() - baseline_applicable.keys()
        params |= {key: target.params[key] for key in newly_applicable}

        has_effect = baseline.select_applicable(params) != baseline_applicable
        target_applicable = target.select_applicable(target.params)
        if has_effect and any(key in target_applicable for key in setting_names):
            old_value, new_value = (
                format_short_value(values[setting_names[0]]) for values in (baseline.params, params)
            )
            change = f"{old_value} → {new_value}" if len(setting_names) == 1 else ""
            self.variants[name] = (replace(baseline, params=params), change)


def format_effect_notes(effects: Sequence[AblationEffect]) -> list[str]:
    """Return the footnotes for the failed runs and truncated episodes in `effects`."""
    failure_notes = [FAILURE_NOTE] if any(effect.failure_count for effect in effects) else []
    return failure_notes + format_cut_notes(effect.cut_at for effect in effects)


def _compute_gap_fraction(score: float, baseline_score: float, target_score: float) -> float | None:
    if baseline_score == target_score:
        return None
    if FAILED_SCORE in (baseline_score, target_score):  # The gap is between failing and finishing.
        return float((score == FAILED_SCORE) == (target_score == FAILED_SCORE))
    if score == FAILED_SCORE:
        return None
    return (score - baseline_score) / (target_score - baseline_score) + 0.0  # Adding 0.0 turns -0.0 into 0.0.


def _get_variant_scores(results: Sequence[JobResult], name: str) -> list[float]:
    return get_scores(result for result in results if result.label == name)


def _format_limits(budget: Budget) -> list[str]:
    return [f"{limit:,} {unit}" for unit, limit in budget._asdict().items() if limit != UNLIMITED]
