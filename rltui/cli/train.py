"""`rltui train`."""

import os
import sys
import threading
from argparse import Namespace
from contextlib import suppress
from functools import partial
from pathlib import Path

from rltui.cli import background, interrupts, run_options
from rltui.cli.exit_status import EXIT_FAILURE, EXIT_SIGNAL_OFFSET
from rltui.cli.output import print_error, print_json, print_line, print_notice
from rltui.cli.progress import ProgressReporter, close_progress_bars, show_progress
from rltui.core.errors import FileError, InputError, OverwriteError, RunError, format_error
from rltui.diagnostics.score_drop import describe_score_drop
from rltui.run.callbacks import Callback, Phase, ProgressCallback, StopOnRewardThreshold
from rltui.run.plugin_restore import InferenceOnlyLearner
from rltui.run.result import summarize_result
from rltui.run.run import EPISODE_RESTARTED_MESSAGE, Run
from rltui.run.training_loop import TrainingLoop, require_reachable_budget
from rltui.storage import agent_file, compaction, paths, run_ipc
from rltui.storage.agent_file import AgentContents
from rltui.storage.autosave import Autosave
from rltui.storage.autosave_callback import AutosaveCallback
from rltui.storage.watchdog import Watchdog
from rltui.utils import system
from rltui.utils.formatting import format_number

STALLED_TERMINAL_TIMEOUT_SECONDS = 1.5


def run_train(options: Namespace) -> int:
    """Train, evaluate and save the run that `options` describe. Returns the exit status."""
    origin = None
    if options.resume:
        origin = background.take_over_run(options.resume) or paths.require_agent(options.resume)
    run = _prepare_run(options, origin)
    if (options.jobs or 1) > 1 and (run.task.compiled or run.env.batched_env.num_envs == 1):
        reason = "is compiled" if run.task.compiled else "has one parallel environment (the setting copies)"
        print_notice(f"--jobs has no effect, since this run {reason}.")
    callbacks: list[Callback] = [StopOnRewardThreshold(run, print_notice)] if options.until_solved else []
    require_reachable_budget(run)
    target = paths.resolve_destination(options.save) if options.save else None
    overwrite = bool(target and _confirm_overwrite(target, run, options.force))
    if options.detach:
        _detach_run(run, origin, target, overwrite, options)
        return 0

    interrupts.defer_signals()
    autosave = Autosave(run, origin, "background" if options.in_background else "terminal", print_notice)
    autosaver = AutosaveCallback(autosave, lambda error: print_error(f"Autosave failed. {error}"))
    signals = interrupts.received_signals
    exit_blocked = partial(_exit_blocked_run, autosave, target, options)
    watchdog = Watchdog(threading.current_thread(), lambda: autosave, lambda: bool(signals), exit_blocked)
    failure: Exception | None = None
    # The run is saved and unlocked before the progress bar closes, because a stalled terminal would block that.
    with show_progress(autosave.name) as report:
        callbacks += [autosaver, ProgressCallback(partial(_report_progress, report, run), lambda: bool(signals))]
        watchdog.start()
        try:
            TrainingLoop(run, callbacks, final_evaluation=True).run_to_end()
        except Exception as error:
            failure = error
        watchdog.stop()
        keep_autosave = options.in_background or autosaver.handover_requested
        error_message = ""
        try:
            contents = agent_file.serialize_run(run)
            saved_path, save_error = _save_run(contents, autosave, target, overwrite and not failure, keep_autosave)
            if reported_error := failure or save_error:
                error_message = format_error(reported_error)
        finally:
            autosave.release_lock(error_message)

    with suppress(OSError):  # The terminal may have been closed.
        _print_result(run, autosave.name, target, saved_path, options.json)
    if saved_path and not run.diverged and (drop := describe_score_drop(run.get_history(), run.latest_evaluation)):
        command = background.format_command(saved_path, options, "eval", str(saved_path), "--best")
        print_notice(f'{drop} The file keeps it: use `{command}`, or checkpoint="best" in Python.')
    if (signals or autosaver.handover_requested or failure) and saved_path and not run.diverged:
        _print_resume_command(saved_path, options)
    if failure and save_error:
        print_error(str(save_error))
    if final_error := failure or save_error:
        raise final_error
    return EXIT_SIGNAL_OFFSET + signals[0] if signals else 0


def _exit_blocked_run(autosave: Autosave, target: Path | None, options: Namespace, contents: AgentContents) -> None:
    """Save `contents` and exit the process. Called on the watchdog's thread, while the environment is blocked."""
    signals = interrupts.received_signals
    keep_autosave = options.in_background or not signals
    saved_path, save_error = _save_run(contents, autosave, target, False, keep_autosave)
    if saved_path is None and save_error and not signals:
        autosave.reject_handover()
        return
    autosave.release_lock(str(save_error) if save_error and not saved_path else "", publish_snapshot=False)
    status = EXIT_FAILURE if save_error and not saved_path else EXIT_SIGNAL_OFFSET + signals[0] if signals else 0
    threading.Timer(STALLED_TERMINAL_TIMEOUT_SECONDS, system.exit_immediately, [status, False]).start()
    close_progress_bars()
    print_notice(f"The environment is not responding; stopped at step {contents.record['steps']:,}.")
    with suppress(OSError):
        _print_result(autosave.run, autosave.name, target, saved_path, options.json)
    if saved_path:
        _print_resume_command(saved_path, options)
    if save_error:
        print_error(str(save_error))
    system.exit_immediately(status)


def _print_resume_command(path: Path, options: Namespace) -> None:
    print_notice(f"Go on with: {background.format_command(path, options, 'train', '--resume', str(path))}")


def _prepare_run(options: Namespace, origin: Path | None) -> Run:
    if origin is None:
        return run_options.create_run(run_options.read_new_run_spec(options), options.jobs)
    run = run_options.resume_run(origin, run_options.read_run_spec(options), options.allowed_env, options.jobs)
    if isinstance(run.learner, InferenceOnlyLearner):
        raise run.learner.error
    run.extend_budget(None)
    if not run.env.batched_env.backend.episodes_restored:
        print_notice(EPISODE_RESTARTED_MESSAGE)
    if warning := compaction.read_resume_warning(origin):
        print_notice(warning)
    return run


def _confirm_overwrite(target: Path, run: Run, force: bool) -> bool:
    """Check before training that `run` can be saved to `target`. Returns whether to overwrite a different agent."""
    directory = next(parent for parent in target.parents if os.path.exists(parent))  # noqa: PTH110
    if os.path.isdir(target) or not directory.is_dir() or not os.access(directory, os.W_OK):  # noqa: PTH112
        raise FileError(target, "cannot be written; give a file name in a writable directory")
    if force or not agent_file.would_replace_another(target, run):
        return force
    if sys.stdin and sys.stdin.isatty() and sys.__stderr__ and sys.__stderr__.isatty():
        print_notice(f"{target} holds something else. Replace it? [y/N]")
        if sys.stdin.readline().strip().lower() in ("y", "yes"):
            return True
    raise OverwriteError(target, "already holds something else; choose another name, or pass --force")


def _detach_run(run: Run, origin: Path | None, target: Path | None, overwrite: bool, options: Namespace) -> None:
    run_ipc.require_free_worker()
    autosave = Autosave(run, origin, warn=print_notice)
    try:
        autosave.save_run(always=True)
    finally:
        autosave.release_lock()
    flags = {f"--save={target}": target, "--force": overwrite, "--until-solved": options.until_solved}
    background.start_background_run(autosave.path, options, [flag for flag, enabled in flags.items() if enabled])
    if options.json:
        print_json(summarize_result(run) | {"name": autosave.name, "autosave": autosave.path})
    else:
        print_line(background.format_detach_message(autosave.path, options))


def _report_progress(report: ProgressReporter, run: Run, phase: Phase) -> None:
    counts = run.evaluator.progress
    evaluation_text = f"evaluating {counts[0]}/{counts[1]}" if counts else ""
    if phase == "training":
        score_text = f"greedy {format_number(run.latest_evaluation.value)}" if run.latest_evaluation else ""
        text = "  ".join(filter(None, [f"step {run.steps:,}", score_text, evaluation_text]))
        report(run.budget.get_fraction_used(run.steps, run.episodes), text)
    elif counts:
        report(counts[0] / counts[1], f"{evaluation_text} (Ctrl+C skips)")
    else:
        report(1, "evaluating")


def _save_run(
    contents: AgentContents, autosave: Autosave, target: Path | None, overwrite: bool, keep_autosave: bool
) -> tuple[Path | None, InputError | RunError | None]:
    """Save `contents` to `target`, or else as an autosave.

    With `keep_autosave`, both are written, so that the run can still be found by its name.

    Returns:
        The path that holds the run, or None; and an error if that is not the requested location.
    """
    target_error = None
    if target:
        try:
            agent_file.write_agent(target, contents, overwrite)
        except (InputError, RunError) as error:
            target_error = error
        if not target_error and not keep_autosave:
            autosave.mark_superseded(target)
            return target, None
    try:
        if autosave.has_unsaved_changes or target_error:
            autosave.write_contents(contents)
    except RunError as error:
        if target and not target_error:
            print_error(f"The run was not autosaved. {error}")
            return target, None
        return None, RunError(f"The run was not saved. {target_error or error}")
    if target_error:
        error_type = InputError if isinstance(target_error, InputError) else RunError  # Determines the exit status.
        return autosave.path, error_type(f"{target_error} The run is kept as {autosave.path}.")
    return target or (autosave.path if autosave.path.exists() else None), None


def _print_result(run: Run, name: str, target: Path | None, saved_path: Path | None, as_json: bool) -> None:
    if as_json:
        path_field = {"path" if saved_path == target else "autosave": saved_path} if saved_path else {}
        print_json(summarize_result(run) | {"name": name} | path_field)
        return
    config, evaluation, threshold = run.config, run.latest_evaluation, run.task.reward_threshold
    print_line(
        f"{config.definition.id} {config.algorithm.name}, seed {config.seed}: {run.steps:,} steps and "
        f"{run.episodes:,} episodes in {run.train_seconds:.2f} s"
    )
    if evaluation:
        verdict = "solved" if run.is_solved_by(evaluation) else "not solved"
        suffix = "" if threshold is None else f", {verdict} (the reward threshold is {threshold:g})"
        print_line(f"Greedy score {format_number(evaluation.value, 4)} ({evaluation.method}){suffix}")
        if evaluation.cut_at:
            print_line("Some episodes did not end by themselves; --env-arg max_episode_steps=N sets the time limit.")
    if reason := run.task.missing_threshold_reason:
        print_line(f"There is no reward threshold, since {reason}; --solved-at sets one.")
    if saved_path:
        print_line(f"{'Saved' if saved_path == target else 'Autosaved'} to {saved_path}")
