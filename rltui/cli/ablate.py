"""`rltui ablate`."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from rltui.cli.job_runner import collect_job_results
from rltui.cli.output import print_json, print_line, print_table
from rltui.cli.run_options import read_config_file, read_new_run_spec
from rltui.core.errors import InputError
from rltui.experiments.ablation import Ablation, AblationEffect, format_effect_notes
from rltui.experiments.statistics import FAILED_SCORE
from rltui.run.run_spec import build_config

BUDGET_KEYS = ("steps", "episodes")
INHERITED_KEYS = ("env", "algorithm", "env_args")


def run_ablate(options: Namespace) -> None:
    """Swap each setting of the run in `options` alone for its value in `options.against`, and print the effects."""
    baseline_spec = read_new_run_spec(options)
    target_spec = _build_target_spec(baseline_spec, options.against)
    if "changes" in baseline_spec | target_spec:
        raise InputError("Scheduled setting changes cannot be ablated; remove [[changes]] from the config file.")
    ablation = Ablation(build_config(baseline_spec), build_config(target_spec))
    results = collect_job_results("ablate", ablation.create_jobs(options.seeds), options)
    effects = ablation.compute_effects(results)
    if options.json:
        for effect in effects:
            print_json(_to_record(effect))
        return
    headings = ("swapped alone", "", "typical score (95%)", "gap closed", "")
    print_table(headings, [effect.table_cells for effect in effects], right_aligned=("gap closed",))
    for line in (*format_effect_notes(effects), ablation.describe_gap(results)):
        print_line(line)


def _build_target_spec(baseline_spec: dict[str, Any], against: str) -> dict[str, Any]:
    """Return the run spec for `against`, a preset name or a TOML path, with defaults from `baseline_spec`."""
    overrides = read_config_file(Path(against)) if against.endswith(".toml") else {"preset": against}
    # A budget in `overrides` replaces the baseline's, even if their units differ.
    has_own_budget = any(key in overrides for key in BUDGET_KEYS)
    inherited_keys = INHERITED_KEYS if has_own_budget else INHERITED_KEYS + BUDGET_KEYS
    return {key: baseline_spec[key] for key in inherited_keys if key in baseline_spec} | overrides


def _to_record(effect: AblationEffect) -> dict[str, Any]:
    """Return `effect` under the released keys of `ablate --json`, with "failed" and "cut_at" where they apply."""
    optional_fields = {"failed": effect.failure_count, "cut_at": effect.cut_at}
    return {
        "name": effect.name,
        "change": effect.change,
        "score": None if effect.score.value == FAILED_SCORE else effect.score.value,
        "share": effect.gap_fraction,
        "real": effect.is_significant,
    } | {key: value for key, value in optional_fields.items() if value}
