"""Checking of a page's claims against a run, and the report that replaces a page whose claims are false."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from rltui.core.metrics.history import SettingChange
from rltui.core.settings import serialize_value
from rltui.diagnostics.snapshot import Snapshot
from rltui.lessons.facts import CONFIG_FACTS, EARLIER, FACTS, Statement
from rltui.lessons.lesson import Lesson
from rltui.run.config import RunConfig
from rltui.utils.formatting import format_number

MAX_LISTED_DIFFERENCES = 3
_FACT_LABELS = {
    "steps": "the number of steps",
    "episodes": "the number of episodes",
    "score": "the greedy score",
    "best_score": "the best greedy score",
    "training": "the late training average",
    "first_success": "the episode of the first success",
    "visited": "the number of states visited",
    "q_error": "the mean error of Q",
    "wrong_actions": "the number of states with a wrong action",
    "epsilon_now": "ε",
    "env": "the environment",
    "algorithm": "the algorithm",
    "preset": "the preset",
    "seed": "the seed",
}
_BOOLEAN_FACT_PHRASES = {  # If false, and if true.
    "finished": ("the run has not finished", "the run has finished"),
    "solved": ("the task is not solved", "the task is solved"),
    "diverged": ("the values have not diverged", "the values have diverged"),
}
_COMPARISON_PHRASES = {
    "==": "",
    "!=": "anything but ",
    "<": "below ",
    ">": "above ",
    "<=": "at most ",
    ">=": "at least ",
}


def get_premises(lesson: Lesson, page_index: int) -> list[Statement]:
    """Return the statements that identify the run that the page of `lesson` at `page_index` describes.

    They are the environment and algorithm that the lesson set up, and the settings and `finished` of the last goal.
    """
    setup_index = lesson.get_setup_index(page_index)
    config, pages = lesson.get_config(page_index), lesson.pages[setup_index:page_index]
    last_goal = next((page.goal for page in reversed(pages) if page.goal), ())
    variable_names = {statement.name for statement in lesson.pages[page_index].claims}
    variable_names |= lesson.get_variable_names(page_index)
    identity = [Statement("env", "==", config.definition.id), Statement("algorithm", "==", config.algorithm.name)]
    return [
        *(statement for statement in identity if statement.name not in variable_names),
        *(statement for statement in last_goal if not statement.is_measured or statement.name == "finished"),
    ]


def are_premises_met(lesson: Lesson, page_index: int, snapshot: Snapshot) -> bool:
    """Return whether `snapshot` is of the run that the page of `lesson` at `page_index` describes."""
    return all(premise.is_satisfied(snapshot) for premise in get_premises(lesson, page_index))


def report_contradictions(
    lesson: Lesson, page_index: int, snapshot: Snapshot, earlier_snapshot: Snapshot | None = None
) -> str:
    """Return Markdown that says how `snapshot` contradicts the page of `lesson` at `page_index`, or "" if it does not.

    `earlier_snapshot` is the run that claims compare with `earlier`. Without one, those claims are not checked.
    """
    page = lesson.pages[page_index]
    if not page.claims:
        return ""
    premises = get_premises(lesson, page_index)
    claims = list(_resolve_claims(page.claims, earlier_snapshot))
    advice = "" if page.goal or page.config else " `←` goes back to the lesson's own run."
    if snapshot.history.steps == 0 and any(statement.needs_training for statement in (*premises, *claims)):
        return f"The run on screen has not been trained, so it has no result yet.{advice}"
    # The claims of a page about another run are not evaluated: some need an exact solution, which is slow.
    problems = _describe_failures(premises, snapshot)
    if problems:
        if all(premise.is_satisfied(snapshot) for premise in premises if premise.name != "finished"):
            return f"{problems} {_summarize_run(snapshot)} `space` starts or pauses training."
        return f"This page is about another run. {problems} {_summarize_run(snapshot)}{advice}"
    problems = _describe_failures(claims, snapshot)
    if not problems:
        return ""
    ignored_names = lesson.get_variable_names(page_index) | {claim.name for claim in claims}
    differences = list_differences(snapshot, lesson.get_config(page_index), ignored_names)
    has_measurement = any(claim.is_measured and not claim.is_satisfied(snapshot) for claim in claims)
    sentences = [problems, *([] if has_measurement else [_summarize_run(snapshot)])]
    if differences:
        omitted = ", and more" if len(differences) > MAX_LISTED_DIFFERENCES else ""
        sentences.append(f"Unlike the lesson's run, {'; '.join(differences[:MAX_LISTED_DIFFERENCES])}{omitted}.")
    return " ".join(sentences) + advice


def describe_goal(goal: Sequence[Statement], config: RunConfig) -> str:
    """Return a sentence that asks for `goal`, with the setting labels of `config`."""
    parts = [
        _BOOLEAN_FACT_PHRASES[statement.name][statement.expects_true]
        if statement.name in _BOOLEAN_FACT_PHRASES
        else f"{_get_label(statement.name, config)} is {_describe_expectation(statement)}"
        for statement in goal
    ]
    return f"This page is done when {' and '.join(parts)}. `space` trains, and `R` restarts."


def list_differences(snapshot: Snapshot, config: RunConfig, ignored_names: set[str]) -> list[str]:
    """Return a phrase for each way in which the run of `snapshot` departs from `config`, except in `ignored_names`."""
    actual_config, expected_values = snapshot.config, _get_config_values(config)
    actual_values = _get_config_values(actual_config)
    # Another environment, algorithm or preset brings its own settings.
    if any(actual_values[name] != expected_values[name] for name in ("env", "algorithm", "preset")):
        expected_values = _get_config_values(actual_config.get_preset_config())
        expected_values |= {name: get_value(config) for name, get_value in CONFIG_FACTS.items()}
    differences = [
        _describe_value(name, value, actual_config)
        for name, value in actual_values.items()
        if name not in ignored_names and value != expected_values.get(name, value)
    ]
    last_changes = {change.name: change for change in snapshot.history.changes if change.name not in ignored_names}
    differences += [_describe_change(change, actual_config) for change in last_changes.values()]
    if snapshot.budget != config.budget and actual_config.preset == config.preset:
        differences.append(f"the budget differs ({snapshot.history.steps:,} steps so far)")
    return differences


def _get_config_values(config: RunConfig) -> dict[str, Any]:
    defaults = {option.name: option.default for option in config.definition.options}
    identity = {name: get_value(config) for name, get_value in CONFIG_FACTS.items()}
    return {**identity, **defaults, **config.env_args, **config.select_applicable(config.params)}


def _resolve_claims(claims: Sequence[Statement], earlier_snapshot: Snapshot | None) -> Iterator[Statement]:
    for claim in claims:
        if claim.value != EARLIER:
            yield claim
        elif earlier_snapshot:
            yield claim._replace(value=claim.get_actual_value(earlier_snapshot))


def _describe_failures(statements: Sequence[Statement], snapshot: Snapshot) -> str:
    """Return a sentence for each name of which one of `statements` is false at some point in the run."""
    sentences: dict[str, str] = {}
    for statement in statements:
        name = statement.name
        value, expectation = statement.get_actual_value(snapshot), _describe_expectation(statement)
        changes = (change for change in snapshot.history.changes if change.name == name)
        if not statement.accepts_value(value):
            sentence = _describe_value(name, value, snapshot.config, statement.value)
            if name not in _BOOLEAN_FACT_PHRASES and not _is_multiline(value, statement.value):
                sentence += f" (expected: {expectation})"
        elif change := next((change for change in changes if not statement.accepts_value(change.value)), None):
            sentence = f"{_describe_change(change, snapshot.config)} (expected: {expectation})"
        else:
            continue
        sentences.setdefault(name, f"{sentence[0].upper() if sentence[0].isascii() else sentence[0]}{sentence[1:]}.")
    return " ".join(sentences.values())


def _summarize_run(snapshot: Snapshot) -> str:
    score = f"the greedy score is {_format_value(snapshot.evaluation.value)}" if snapshot.evaluation else ""
    training = FACTS["training"](snapshot)
    average = f"late training averages {_format_value(training)}" if math.isfinite(training) else ""
    results = ", and ".join(filter(None, (score, average))) or "there is no score yet"
    return f"After {snapshot.history.steps:,} steps {results}."


def _describe_value(name: str, value: Any, config: RunConfig, expected_value: Any = None) -> str:
    if name in _BOOLEAN_FACT_PHRASES:
        return _BOOLEAN_FACT_PHRASES[name][bool(value)]
    if name == "first_success" and value == math.inf:
        return "no episode has succeeded"
    if _is_multiline(value, expected_value):
        return f"the {_get_label(name, config)} has been changed"
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return f"{_get_label(name, config)} is not available"
    text = _format_value(value)
    if value != expected_value and text == _format_value(expected_value):  # Rounding would hide the difference.
        text = serialize_value(value)
    return f"{_get_label(name, config)} is **{text}**"


def _describe_change(change: SettingChange, config: RunConfig) -> str:
    return f"{_get_label(change.name, config)} became {_format_value(change.value)} at step {change.steps:,}"


def _describe_expectation(statement: Statement) -> str:
    return _COMPARISON_PHRASES[statement.comparison] + _format_value(statement.value)


def _is_multiline(*values: Any) -> bool:
    return any(isinstance(value, str) and "\n" in value for value in values)


def _get_label(name: str, config: RunConfig) -> str:
    labels = {setting.name: setting.label for setting in (*config.definition.options, *config.settings)}
    return (labels | _FACT_LABELS).get(name, name)


def _format_value(value: Any) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return format_number(value, 4) if isinstance(value, int | float) else serialize_value(value)
