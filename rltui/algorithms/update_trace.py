"""A description of one learning step, with its operands, for the microscope."""

from dataclasses import dataclass, field

from rltui.core.spaces import Array
from rltui.core.tasks.task import Task
from rltui.core.vector.buffers import TimeStep
from rltui.utils.formatting import format_number


@dataclass
class UpdateTrace:
    """What one step did."""

    lines: list[tuple[str, str]] = field(default_factory=list)  # Pairs of text and color role.
    updated_entry: tuple[Array, int] | None = None  # The observation and action whose value changed.
    updated: bool = False  # Whether the step included an update.
    time_step: TimeStep | None = None  # The result of the step.

    def add_line(self, text: str, color: str = "text") -> None:
        """Append a line of `text` in the role `color`."""
        self.lines.append((text, color))


def format_operand(value: float) -> str:
    """Format `value` to four significant digits, in parentheses if negative, so that it can follow an operator."""
    text = f"{value + 0.0:.4g}"  # Adding 0.0 turns -0.0 into 0.0.
    return f"({text})" if value < 0 else text


def format_state(task: Task, observation: Array) -> str:
    """Format `observation`, of shape (observation_size,), as a state name or as its first six values."""
    if task.definition.state_names:
        return task.definition.state_names[round(observation[0])]
    pairs = zip(task.spaces.axes[:6], observation, strict=False)
    values = [f"{value:.0f}" if axis.discrete else format_number(value, 2) for axis, value in pairs]
    return values[0] if len(observation) == 1 else f"[{' '.join(values)}{' …' * (len(observation) > 6)}]"


def format_action(task: Task, action: Array) -> str:
    """Format `action`, of shape (action_width,), as its name or as its first four components."""
    actions = task.spaces.actions
    if actions.is_vector:
        pairs = zip(actions.names[:4], action, strict=False)
        return ", ".join(f"{name} {format_number(value)}" for name, value in pairs)
    return actions.names[int(action[0])]
