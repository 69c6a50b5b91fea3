"""A policy's per-action outputs, as text or bars.

`outputs` always has shape (action_count,) and holds Q-values, probabilities or the components of a continuous
action, according to `policy.output_type`.
"""

import string

import numpy as np

from rltui.core.actions import Actions
from rltui.core.rendering.canvas import Canvas, truncate_text
from rltui.core.spaces import Array
from rltui.policies.base import Policy
from rltui.utils.formatting import format_number

_DIRECTION_SYMBOLS = {"left": "←", "right": "→", "up": "↑", "down": "↓", "idle": "·"}
_BARS = "▁▂▃▄▅▆▇█"
_INDEX_SYMBOLS = string.digits + string.ascii_lowercase
_MAX_LISTED_ACTIONS = 12
_MAX_NAME_WIDTH = 12
_VALUE_WIDTH = 9


def get_action_symbols(actions: Actions) -> list[str]:
    """Return one character for each of `actions`: arrows or initials if those are unique, else base-36 indices."""
    symbols = [_DIRECTION_SYMBOLS.get(name, name[0]) for name in actions.names]
    if len(set(symbols)) == len(symbols):
        return symbols
    return [_INDEX_SYMBOLS[index % len(_INDEX_SYMBOLS)] for index in range(actions.count)]


def format_action_output(policy: Policy, output: float, digits: int = 3, max_width: int | None = None) -> str:
    """Format one `output` of `policy`: a probability as a percentage, else by `format_number(digits, max_width)`."""
    is_probability = policy.output_type == "π" and np.isfinite(output)
    return f"{output:.0%}" if is_probability else format_number(output, digits, max_width)


def format_action_outputs(policy: Policy, outputs: Array) -> str:
    """Format the first 12 `outputs` of `policy` on one line, each after its action's name."""
    names = policy.spaces.actions.names[:_MAX_LISTED_ACTIONS]
    pairs = zip(names, outputs, strict=False)
    return "  ".join(f"{name} {format_action_output(policy, output)}" for name, output in pairs)


def draw_action_row(canvas: Canvas, y: int, policy: Policy, outputs: Array) -> None:
    """Draw `outputs` centered on row `y`, with the greedy action highlighted.

    As the width shrinks, symbols replace the names, then digits are dropped, then only the greedy action is shown.
    """
    actions, greedy_action = policy.spaces.actions, int(outputs.argmax())
    symbols = get_action_symbols(actions)
    for labels, digits, gap in ((actions.names, 4, 2), (symbols, 3, 2), (symbols, 2, 1)):
        # Without the colon, a numeric label would read as part of the value.
        prefixes = [(f"{label}:" if label.isdigit() else label) + " " * (gap - 1) for label in labels]
        texts = {
            action: prefixes[action] + format_action_output(policy, output, digits)
            for action, output in enumerate(outputs)
        }
        width = sum(len(text) + gap for text in texts.values()) - gap
        if width <= canvas.width:
            break
    else:
        text = f"{actions.names[greedy_action]} {format_action_output(policy, outputs[greedy_action])}"
        if actions.is_vector:  # No component is the greedy one, so each gets a bar.
            levels = np.clip(np.nan_to_num(_compute_bar_fractions(policy, outputs)), 0, 1) * (len(_BARS) - 1)
            text = " ".join(_BARS[round(level)] for level in levels.tolist())
        texts = {greedy_action: truncate_text(text, canvas.width)}
        width = len(texts[greedy_action])
    x = (canvas.width - width) // 2
    for action, text in texts.items():
        if action == greedy_action or actions.is_vector:
            x = canvas.write_text(x, y, text.upper(), "good", bold=True) + gap
        else:
            x = canvas.write_text(x, y, text, "muted") + gap


def draw_action_bars(canvas: Canvas, policy: Policy, outputs: Array) -> None:
    """Draw `outputs` as one horizontal bar per row, scrolled so that the greedy action is visible."""
    actions, greedy_action = policy.spaces.actions, int(outputs.argmax())
    fractions = np.clip(np.nan_to_num(_compute_bar_fractions(policy, outputs)), 0, 1)
    label_width = min(max(map(len, actions.names)), _MAX_NAME_WIDTH) + 2
    max_bar_width = canvas.width - label_width - _VALUE_WIDTH
    first_action = max(0, greedy_action - canvas.height + 1)
    for y, action in enumerate(range(first_action, min(actions.count, first_action + canvas.height))):
        is_selected = action == greedy_action or actions.is_vector
        color = "good" if is_selected else "muted"
        label = ("▸" if is_selected else " ") + truncate_text(actions.names[action], _MAX_NAME_WIDTH)
        value_text = format_action_output(policy, outputs[action], 4)
        canvas.write_text(0, y, label, color, bold=is_selected)
        canvas.write_text(label_width, y, "━" * round(max_bar_width * float(fractions[action])), color)
        canvas.write_right_aligned(canvas.width, y, value_text, color, bold=is_selected)


def _compute_bar_fractions(policy: Policy, outputs: Array) -> Array:
    if policy.output_type == "Q":
        # Q-values lie close together, so the baseline is slightly below the lowest one instead of at zero.
        finite = outputs[np.isfinite(outputs)] if np.isfinite(outputs).any() else np.zeros(1)
        extent = max(1.25 * np.ptp(finite), 0.05 * np.abs(finite).max(), 1e-9)
        return 1 - (finite.max() - outputs) / extent
    if policy.output_type == "π":
        return outputs
    actions = policy.spaces.actions
    return (outputs - actions.low) / np.subtract(actions.high, actions.low)
