"""`rltui learn`."""

from argparse import Namespace

from rltui.cli.app_launcher import DEFAULT_ENV_ID, launch_playground
from rltui.cli.run_options import build_config_with_notice
from rltui.lessons.lesson import find_lesson
from rltui.tui.state.playground_state import StartupOptions


def run_learn(options: Namespace) -> int:
    """Open the playground on the lesson `options.lesson`, or on the lesson menu if none is named."""
    lesson = find_lesson(options.lesson, options.allowed_env) if options.lesson else None
    config = (lesson and lesson.pages[0].config) or build_config_with_notice({"env": DEFAULT_ENV_ID})
    startup = StartupOptions(config, allowed_env=options.allowed_env, lesson=lesson, show_lesson_menu=lesson is None)
    return launch_playground(startup, options)
