"""Write reference.md from the declarations of the keys, environments, algorithms and settings."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from rltui import registry
from rltui.core.settings import Setting
from rltui.run.config import get_settings
from rltui.tui.state import bindings


def format_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (headings, ["---"] * len(headings), *rows))


def describe_setting(setting: Setting) -> str:
    condition = f" Only when {setting.condition.description}." if setting.condition else ""
    return f"{setting.help}{condition}"


def generate_setting_rows() -> Iterable[Sequence[str]]:
    """A setting that means the same in several algorithms is listed once."""
    algorithms_by_row: dict[tuple[str, ...], list[str]] = {}
    for name, algorithm in registry.get_algorithms().items():
        for setting in get_settings(algorithm):
            help_text = setting.help if setting.group else describe_setting(setting)
            row = (f"`{setting.name}`", setting.allowed_values, help_text + " Needs a restart." * (not setting.live))
            algorithms_by_row.setdefault(row, []).append(name)
    tables = [name for name, algorithm in registry.get_algorithms().items() if algorithm.family == "table"]
    for row, names in sorted(algorithms_by_row.items()):
        listed = ", ".join(names).replace(", ".join(tables), "tables")
        yield *row, "all" if len(names) == len(registry.get_algorithms()) else listed


def generate_reference() -> str:
    environments, algorithms = registry.get_env_definitions().values(), registry.get_algorithms().values()
    key_rows = [(f"`{key.label}`", key.description) for key in bindings.PLAYGROUND_BINDINGS]
    sections = {
        "Keys": format_table(
            ("key", "does"), [*key_rows, *((f"`{label}`", meaning) for label, meaning in bindings.PANE_KEY_HELP)]
        ),
        "Environments": format_table(
            ("id", "reward threshold", "task", "options, for `--env-arg`"),
            (
                (
                    f"`{env.id}`",
                    "near the best" if env.reward_threshold is None else f"{env.reward_threshold:g}",
                    env.description,
                    "<br>".join(f"`{option.name}`: {describe_setting(option)}" for option in env.options),
                )
                for env in environments
            ),
        ),
        "Algorithms": format_table(
            ("name", "learns a", "how"), ((f"`{a.name}`", a.family, a.description) for a in algorithms)
        ),
        "Settings": "Their values come from the preset; `rltui train ... --json` prints those of a run.\n\n"
        + format_table(("name", "takes", "meaning", "in"), generate_setting_rows()),
    }
    body = "".join(f"\n## {heading}\n\n{text}\n" for heading, text in sections.items())
    return f"# Reference\n\n`make reference` writes this page from the declarations in the source.\n{body}"


if __name__ == "__main__":
    Path(__file__).with_name("reference.md").write_text(generate_reference(), encoding="utf-8")
