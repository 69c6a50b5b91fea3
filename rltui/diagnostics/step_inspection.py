"""Single-step inspection (the microscope): take one step, and describe its transition and update."""

import time
from dataclasses import replace

from rltui.algorithms.update_trace import UpdateTrace, format_action, format_state
from rltui.core.spaces import Array
from rltui.core.vector.buffers import TimeStep
from rltui.core.vector.step_status import RUNNING, TERMINATED, TRUNCATED
from rltui.run.config import Budget
from rltui.run.run import Run
from rltui.run.training_loop import TrainingLoop
from rltui.utils.formatting import format_number

UPDATE_TIMEOUT_SECONDS = 3.0


def inspect_step(run: Run, until_update: bool = False) -> UpdateTrace:
    """Advance `run` by one vector step and return its trace. Tracing does not affect training.

    If `until_update` is True, continue until a step updates the policy, the budget is reached, or
    `UPDATE_TIMEOUT_SECONDS` elapse, and return the last step's trace.
    """
    run.learner.trace_enabled = True
    try:
        trace = _trace_step(run)
        deadline = time.monotonic() + UPDATE_TIMEOUT_SECONDS
        while until_update and not trace.updated and not run.has_reached(run.budget):
            if (
                not TrainingLoop(run).advance(Budget(run.steps), deadline - time.monotonic())
                or time.monotonic() > deadline
            ):
                break
            trace = _trace_step(run)
    finally:
        run.learner.trace_enabled = False
    return trace


def _trace_step(run: Run) -> UpdateTrace:
    run.start_episodes()
    batched_env, trace = run.env.batched_env, UpdateTrace()
    previous_step = batched_env.get_time_step()
    action_outputs = run.get_policy().compute_step_outputs(previous_step)
    batched_env.buffers.last_step_statuses[0] = RUNNING
    TrainingLoop(run).advance(Budget(run.steps + 1), finish_evaluation=False)
    if run.config.algorithm.steps_env:
        step = trace.time_step = _get_step_result(run, previous_step)
        assert step.action is not None
        task, observation, action = run.task, previous_step.observation, step.action
        reason = _describe_selection(run.get_policy().output_type, action_outputs, action)
        end_text = ", the end" if step.terminated else ", cut off by the time limit" if step.truncated else ""
        next_state_text = format_state(task, step.observation)
        trace.add_line(f"In state {format_state(task, observation)} it took {format_action(task, action)} ({reason}).")
        trace.add_line(f"Reward {format_number(step.reward, 4)}; next state {next_state_text}{end_text}.")
        trace.updated_entry = (observation, 0 if task.spaces.actions.is_vector else int(action[0]))
    run.learner.describe_update(trace)
    return trace


def _describe_selection(output_type: str, action_outputs: Array, action: Array) -> str:
    """Describe why `action` was selected, given the policy's `action_outputs` before the step."""
    if output_type == "action":
        return "with noise"
    selected_output = action_outputs[int(action[0])]
    if output_type == "π":
        return f"drawn at {selected_output:.0%}"
    if selected_output != action_outputs.max():
        return "exploring"
    return "a tie" if (action_outputs == selected_output).sum() > 1 else "best, it thinks"


def _get_step_result(run: Run, previous_step: TimeStep) -> TimeStep:
    """Return the time step that followed `previous_step` in environment 0, even if it has since been reset."""
    buffers = run.env.batched_env.buffers
    step_status, reward = buffers.last_step_statuses[0], float(buffers.rewards[0])
    return replace(
        run.env.batched_env.get_time_step(),
        observation=(buffers.observations if step_status == RUNNING else buffers.final_observations)[0].copy(),
        action=buffers.actions[0].copy(),
        reward=reward,
        episode_return=previous_step.episode_return + reward,
        step=previous_step.step + 1,
        terminated=step_status == TERMINATED,
        truncated=step_status == TRUNCATED,
    )
