"""The lesson parser. docs/teaching.md describes the format."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from rltui import registry
from rltui.core.errors import FileError, InputError, UnknownNameError
from rltui.core.parsing import parse_toml, require_unambiguous
from rltui.core.settings import SettingValues
from rltui.lessons.facts import EARLIER, FACTS, UNCHANGED, Statement, get_initial_value
from rltui.lessons.markdown import Section, split_sections
from rltui.run.config import RunConfig, get_settings
from rltui.run.run_spec import build_config, require_trusted_env, validate_run_spec
from rltui.session.speed_limiter import Speed
from rltui.utils import text_files

COURSE_DIRECTORY = Path(__file__).with_name("course")
VIEW_NAMES = ("reward", "loss", "length", "step", "value", "policy", "table", "visits", "error", "world")
_HEADER_PATTERN = re.compile(r"\s*\+\+\+[ \t]*\n(.*?)^[ \t]*\+\+\+[ \t]*$", re.DOTALL | re.MULTILINE)
_PAGE_KEYS = ("run", "speed", "show", "focus", "goal", "claims", "result_paragraphs")


@dataclass(frozen=True)
class Page:
    """One `##` section of a lesson. `speed`, `show`, `focus`, `goal` and `claims` are keys of its `lesson` block."""

    heading: str
    text: str
    general_text: str = ""  # The paragraphs of `text` that state no result.
    options: tuple[str, ...] = ()
    answer_index: int | None = None  # None for a prediction, which has no correct option.
    config: RunConfig | None = None  # The run that the page creates; None keeps the current run.
    speed: Speed | None = None
    show: str = ""
    focus: str = ""  # A setting's name, or "algorithm".
    goal: tuple[Statement, ...] = ()
    claims: tuple[Statement, ...] = ()  # What the text asserts about the run on screen.


@dataclass(frozen=True)
class Lesson:
    """A parsed lesson file. `about` is its one-line description."""

    path: Path
    title: str
    about: str
    pages: tuple[Page, ...]

    @property
    def name(self) -> str:
        """The file's stem without its numeric prefix."""
        return _get_lesson_name(self.path)

    def get_setup_index(self, page_index: int) -> int:
        """Return the index of the page that creates the run of the page at `page_index`."""
        return max(index for index, page in enumerate(self.pages[: page_index + 1]) if page.config)

    def get_config(self, page_index: int) -> RunConfig:
        """Return the config that the lesson sets up for the page at `page_index`."""
        return next(page.config for page in self.pages[page_index::-1] if page.config)

    def get_variable_names(self, page_index: int) -> set[str]:
        """Return the names that the learner is asked to change in the run of the page at `page_index`."""
        pages = self.pages[self.get_setup_index(page_index) : page_index + 1]
        return {page.focus for page in pages} | {statement.name for page in pages for statement in page.goal}


@cache
def load_course() -> list[Lesson]:
    """Load the built-in lessons, in course order."""
    return [load_lesson(path) for path in sorted(COURSE_DIRECTORY.glob("*.md"))]


def find_lesson(text: str, allowed_env: str | None = None) -> Lesson:
    """Load `text`: a path, or a built-in lesson's name or number. `allowed_env` is passed to `load_lesson`."""
    if text.endswith(".md") or Path(text).exists():
        return load_lesson(Path(text), allowed_env)
    paths_by_name = {_get_lesson_name(path): path for path in sorted(COURSE_DIRECTORY.glob("*.md"))}
    paths_by_number = {str(number): path for number, path in enumerate(paths_by_name.values(), 1)}
    if path := (paths_by_name | paths_by_number).get(text):
        return load_lesson(path)
    raise UnknownNameError("lesson", text, paths_by_name)


def load_lesson(path: Path, allowed_env: str | None = None) -> Lesson:
    """Parse the lesson file at `path`. `allowed_env` is the only code reference that it may use as an environment.

    Raises:
        InputError: The file is invalid. The message names the header or page that contains the error.
    """
    text = text_files.read_text(path).replace("\N{NO-BREAK SPACE}", " ")  # Markdown's syntax needs plain spaces.
    if (header_match := _HEADER_PATTERN.match(text)) is None:
        raise FileError(path, "does not start with a header between two +++ lines")
    location = "the header"
    pages: list[Page] = []
    try:
        header = parse_toml(header_match[1])
        title, about = str(header.pop("title", path.stem)), str(header.pop("about", ""))
        first_page_defaults: dict[str, Any] = {"run": {}}
        if "speed" in header:
            first_page_defaults["speed"] = header.pop("speed")
        config = _build_lesson_config(header, allowed_env)
        for section in split_sections(text[header_match.end() :], title.strip()):
            location = f"page {section.heading!r}"
            defaults = {} if pages else first_page_defaults
            pages.append(_parse_page(section, defaults, header, config, allowed_env))
            config = pages[-1].config or config
    except InputError as error:
        raise InputError(f"{path}, {location}: {error}") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path}, {location}: {error}.") from None
    if not pages:
        raise FileError(path, "has no text after its header")
    return Lesson(path, title, about, tuple(pages))


def _get_lesson_name(path: Path) -> str:
    return re.sub(r"^\d+-", "", path.stem)


def _build_lesson_config(run_spec: SettingValues, allowed_env: str | None) -> RunConfig:
    validate_run_spec(run_spec)
    if "env" not in run_spec:
        raise InputError("The key env is required.")
    require_trusted_env(run_spec["env"], allowed_env)
    return build_config(run_spec)


def _merge_run_specs(header: SettingValues, page_run_spec: SettingValues) -> SettingValues:
    """A page inherits the header's settings, unless it names an environment or an algorithm."""
    if "env" in page_run_spec or "algorithm" in page_run_spec:
        return {"env": header["env"], **page_run_spec}
    params = {**header.get("params", {}), **page_run_spec.get("params", {})}
    return {**header, **page_run_spec, "params": params}


def _parse_block(section: Section) -> dict[str, Any]:
    if section.has_unclosed_block:
        raise InputError("The lesson block has no closing fence like its opening one.")
    if len(section.blocks) > 1:
        raise InputError(f"It has {len(section.blocks)} lesson blocks; merge them, or start a page with ##.")
    block = parse_toml(section.blocks[0]) if section.blocks else {}
    for key in block.keys() - set(_PAGE_KEYS):
        raise UnknownNameError("key", key, _PAGE_KEYS)
    if not isinstance(block.get("run", {}), dict):
        raise InputError(f"run must be a table, such as {{}} or {{ seed = 1 }}, not {block['run']!r}.")
    validate_run_spec(block.get("run", {}))
    if type(count := block.get("result_paragraphs", 1)) is not int or count < 1:
        raise InputError(f"result_paragraphs must be a positive integer, not {count!r}.")
    return block


def _parse_page(
    section: Section,
    defaults: SettingValues,
    header: SettingValues,
    previous_config: RunConfig,
    allowed_env: str | None,
) -> Page:
    block = {**defaults, **_parse_block(section)}
    config = _build_lesson_config(_merge_run_specs(header, block["run"]), allowed_env) if "run" in block else None
    speed, view_name = block.get("speed"), block.get("show", "")
    if speed not in (None, "auto", "max") and not (type(speed) is int and speed >= 1):
        raise InputError(f"speed must be auto, max or a positive integer of steps per second, not {speed!r}.")
    if view_name and view_name not in VIEW_NAMES:
        raise UnknownNameError("view", str(view_name), VIEW_NAMES)
    goal = _parse_statements(block.get("goal", []), config or previous_config)
    if any(statement.value == EARLIER for statement in goal):
        raise InputError(f"Only claims can compare with {EARLIER}; a goal needs a number.")
    paragraphs = re.split(r"\n\s*\n", section.text)
    return Page(
        heading=section.heading,
        text=section.text,
        general_text="\n\n".join(paragraphs[block.get("result_paragraphs", len(paragraphs)) :]),
        options=tuple(text for text, _ in section.options),
        answer_index=next((index for index, (_, is_checked) in enumerate(section.options) if is_checked), None),
        config=config,
        speed=speed,
        show=view_name,
        focus=str(block.get("focus", "")),
        goal=goal,
        claims=_parse_statements(block.get("claims", []), config or previous_config),
    )


def _parse_statements(texts: Any, config: RunConfig) -> tuple[Statement, ...]:
    statements = tuple(map(Statement.from_text, texts if isinstance(texts, list) else [texts]))
    algorithms = registry.get_algorithms().values()
    algorithm_settings = (setting for algorithm in algorithms for setting in get_settings(algorithm))
    settings = {
        setting.name: setting for setting in (*algorithm_settings, *config.settings, *config.definition.options)
    }
    for name, _, value in statements:
        if name not in FACTS and name not in settings:
            raise UnknownNameError("fact or setting", name, sorted({*FACTS, *settings}))
        if name in settings:
            require_unambiguous(value, name, settings[name].low, settings[name].high)
    return tuple(
        statement._replace(value=get_initial_value(config, statement.name))
        if statement.value == UNCHANGED
        else statement
        for statement in statements
    )
