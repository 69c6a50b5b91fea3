"""The argument parser for all commands. It imports no command module, so `--help` is fast."""

import argparse
import re
from collections.abc import Callable, Sequence
from typing import Any, NoReturn, TypeVar

from rltui.core.errors import InputError
from rltui.core.parsing import parse_integer, parse_number, parse_value, split_list
from rltui.core.tasks.env_ids import join_env_name

Result = TypeVar("Result")

ENV_HELP = "a Gymnasium id, module:Id or file.py:ClassOrFactory"
FILE_HELP = "an agent file, or the name of a saved agent"
BEST_HELP = "the best policy of the run, not its last"


class _ArgumentParser(argparse.ArgumentParser):
    """Raises `InputError` instead of printing the usage and exiting."""

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[0].upper()}{message[1:]}; see `{self.prog} --help`.")


class _VersionAction(argparse.Action):
    """Looks up the version only when it is requested, because importing `importlib.metadata` is slow."""

    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print(f"rltui {version('rltui')}")
        parser.exit()


def _report_input_errors(parse: Callable[[str], Result]) -> Callable[[str], Result]:
    """Wrap `parse` for argparse, which would replace the message of an `InputError` with a generic one."""

    def parse_argument(text: str) -> Result:
        try:
            return parse(text)
        except InputError as error:
            raise argparse.ArgumentTypeError(str(error).removesuffix(".")) from None

    return parse_argument


_parse_integer = _report_input_errors(parse_integer)
_parse_number = _report_input_errors(parse_number)


def _split_assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals or not name.strip():
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, not {text!r}")
    return name.strip(), value.strip()


@_report_input_errors
def _parse_assignment(text: str) -> tuple[str, Any]:
    name, value = _split_assignment(text)
    return name, parse_value(value)


@_report_input_errors
def _parse_env_argument(text: str) -> tuple[str, Any]:
    # An environment's argument has no declared type, so 100,200 may be a number, a pair or text. 50,000 is a number.
    name, value = _split_assignment(text)
    if re.fullmatch(r"[+-]?[1-9]\d{0,2}(,[1-9]\d\d)+", value):
        raise InputError(f"""{value} is ambiguous: write {value.replace(",", "")}, [{value}] or '"{value}"'.""")
    return name, parse_value(value)


@_report_input_errors
def _parse_episode_numbers(text: str) -> list[int]:
    if len(parts := split_list(text)) > 4:
        raise argparse.ArgumentTypeError("expected at most four episodes, without thousands separators")
    return [parse_integer(part) for part in parts]


def _parse_seed_count(text: str) -> int:
    if 1 <= (count := _parse_integer(text)) <= 100_000:
        return count
    raise argparse.ArgumentTypeError(f"expected 1 to 100,000 seeds, not {text}")


@_report_input_errors
def _parse_grid_axis(text: str) -> tuple[str, list[Any]]:
    name, values = _split_assignment(text)
    parsed_list = parse_value(f"[{values}]")
    return name, parsed_list if isinstance(parsed_list, list) else [parse_value(value) for value in split_list(values)]


def _parse_speed(text: str) -> int | str:
    if text in ("auto", "max"):
        return text
    if text[:1].isdigit() and 1 <= (steps := _parse_integer(text)) <= 10**12:
        return steps
    raise argparse.ArgumentTypeError(f"expected auto, max or a number of steps per second, not {text!r}")


def _add_run_options(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("the run").add_argument
    assignment_options: dict[str, Any] = {"action": "append", "default": [], "metavar": "NAME=VALUE"}
    add("--preset", metavar="NAME", help="tuned (the default), or tutorial where there is one")
    setting_help = "a setting; `rltui list settings ALGO` names them"
    add("--set", dest="params", type=_parse_assignment, **assignment_options, help=setting_help)
    env_arg_help = "an argument for the environment"
    add("--env-arg", dest="env_args", type=_parse_env_argument, **assignment_options, help=env_arg_help)
    add("--seed", type=_parse_integer, metavar="N", help="0 unless given")
    add("--steps", type=_parse_integer, metavar="N", help="the budget, instead of the preset's")
    add("--episodes", type=_parse_integer, metavar="N", help="the budget, instead of the preset's")
    add("--solved-at", type=_parse_number, metavar="SCORE", help="the reward threshold: a score that counts as solved")
    add("--config", metavar="FILE.toml", help="any of these, from a file; the command line overrides it")


def _add_agent_file_options(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--env", dest="allowed_env", metavar="ENV", help="allow a saved agent's environment that is code"
    )


def _add_screen_options(command: argparse.ArgumentParser) -> None:
    _add_agent_file_options(command)
    command.add_argument("--ascii", action="store_true", help="draw with ASCII characters only")
    command.add_argument("--low-bandwidth", action="store_true", help="send under 3 kB/s")


def _add_new_run_arguments(command: argparse.ArgumentParser) -> None:
    command.add_argument("env", nargs="?", metavar="ENV", help=ENV_HELP)
    command.add_argument("algorithm", nargs="?", metavar="ALGO", help="see `rltui list algorithms`")
    _add_run_options(command)


def _add_worker_options(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--jobs", type=_parse_integer, metavar="N", help="worker processes; one for each core unless given"
    )
    command.add_argument("--scheduler", metavar="ADDRESS", help="a Dask scheduler, instead of local processes")


def _add_env_jobs_option(command: argparse.ArgumentParser) -> None:
    jobs_help = "processes that step the environments; unless given, slow ones use every core"
    command.add_argument("--jobs", type=_parse_integer, metavar="N", help=jobs_help)


def _add_json_option(command: argparse.ArgumentParser) -> None:
    command.add_argument("--json", action="store_true", help="print JSON Lines, and nothing else")


def _add_command(commands: Any, name: str, handler: str, summary: str) -> argparse.ArgumentParser:
    """Add the subparser `name`. `handler` is "module:function" in this package, imported only if the command runs."""
    description = f"{summary[0].upper()}{summary[1:]}."
    command = commands.add_parser(name, help=summary, description=description, allow_abbrev=False)
    command.set_defaults(command=name, handler=handler)
    command.add_argument(
        "--plugin", dest="plugins", action="append", default=[], metavar="FILE.py", help="add your own algorithm"
    )
    if name not in ("stop", "clean", "list"):
        wrapper_help = "wrap the environment; repeat it for several, innermost first"
        command.add_argument("--wrapper", dest="wrappers", action="append", metavar="MODULE:CLASS", help=wrapper_help)
        command.add_argument("--network", metavar="FILE.py:FACTORY", help="use your own torch modules")
    command.set_defaults(wrappers=[], network=None, allowed_env=None)
    return command


def _add_open_command(commands: Any) -> None:
    command = _add_command(commands, "open", "open_command:run_open", "open the playground")
    _add_run_options(command)
    _add_screen_options(command)
    _add_env_jobs_option(command)
    add = command.add_argument
    target_help = f"{ENV_HELP}; {FILE_HELP}; a run to take back; or a sweep's directory"
    add("env", nargs="?", metavar="ENV|FILE|NAME", help=target_help)
    add("algorithm", nargs="?", metavar="ALGO")
    add("--start", action="store_true", help="start training at once")
    add("--speed", type=_parse_speed, default="auto", metavar="auto|max|N", help="N is steps per second")


def _add_train_command(commands: Any) -> None:
    command = _add_command(commands, "train", "train:run_train", "train without the app")
    _add_new_run_arguments(command)
    _add_agent_file_options(command)
    _add_env_jobs_option(command)
    _add_json_option(command)
    add = command.add_argument
    add("--resume", metavar="FILE", help="resume a saved agent; --steps and --episodes then add to its budget")
    add("--until-solved", action="store_true", help="stop as soon as the task is solved")
    add("--save", metavar="FILE", help="a path, or a name for ./saved_agents/")
    add("--force", action="store_true", help="let --save replace a different agent")
    add("--detach", action="store_true", help="train in the background, and print the run's name")
    add("--in-background", action="store_true", help=argparse.SUPPRESS)


def _add_eval_command(commands: Any) -> None:
    command = _add_command(commands, "eval", "evaluate:run_eval", "evaluate saved agents")
    _add_agent_file_options(command)
    _add_json_option(command)
    add = command.add_argument
    add("files", nargs="+", metavar="FILE", help=f"{FILE_HELP}; or a directory of them")
    add("--csv", action="store_true", help="print the table as CSV")
    episodes_help = "100 unless given; a known model is evaluated exactly"
    add("--episodes", type=_parse_integer, default=100, metavar="N", help=episodes_help)
    add("--seed", type=_parse_integer, default=0, metavar="N")
    add("--best", action="store_true", help=BEST_HELP)


def _add_replay_command(commands: Any) -> None:
    command = _add_command(commands, "replay", "replay:run_replay", "watch a saved agent play")
    _add_screen_options(command)
    add = command.add_argument
    add("file", metavar="FILE", help=FILE_HELP)
    add("--best", action="store_true", help=BEST_HELP)
    episodes_help = "up to four checkpoints, side by side"
    add("--episodes", type=_parse_episode_numbers, nargs="?", const=[], metavar="A,B,C,D", help=episodes_help)


def _add_sweep_command(commands: Any) -> None:
    command = _add_command(commands, "sweep", "sweep:run_sweep", "try a grid of settings")
    _add_new_run_arguments(command)
    _add_worker_options(command)
    _add_json_option(command)
    add = command.add_argument
    grid_help = "a setting and its values"
    add("--grid", action="append", type=_parse_grid_axis, default=[], metavar="NAME=A,B,C", help=grid_help)
    add("--seeds", type=_parse_seed_count, default=5, metavar="N", help="runs for each row; 5 unless given")
    add("--out", metavar="DIR", help="the output directory; under ./sweeps/ unless given")


def _add_ablate_command(commands: Any) -> None:
    command = _add_command(commands, "ablate", "ablate:run_ablate", "find which change mattered")
    _add_new_run_arguments(command)
    _add_worker_options(command)
    _add_json_option(command)
    add = command.add_argument
    add("--against", default="tuned", metavar="PRESET|FILE.toml", help="the other settings; tuned unless given")
    add("--seeds", type=_parse_seed_count, default=5, metavar="N", help="runs for each swap; 5 unless given")


def _add_compare_command(commands: Any) -> None:
    command = _add_command(commands, "compare", "compare:run_compare", "overlay saved agents")
    _add_agent_file_options(command)
    _add_worker_options(command)
    add = command.add_argument
    add("files", nargs="+", metavar="FILE", help=FILE_HELP)
    add("--seeds", type=_parse_seed_count, metavar="N", help="rerun each on N other seeds, to rule out luck")


def _add_reproduce_command(commands: Any) -> None:
    command = _add_command(commands, "reproduce", "reproduce:run_reproduce", "retrain an agent, and check the result")
    _add_agent_file_options(command)
    command.add_argument("file", metavar="FILE", help=FILE_HELP)


def _add_export_command(commands: Any) -> None:
    command = _add_command(commands, "export", "export:run_export", "write curves, tables, settings and networks")
    _add_agent_file_options(command)
    add = command.add_argument
    add("file", metavar="FILE", help=FILE_HELP)
    add("--out", metavar="DIR", help="NAME-export unless given")
    add("--figure", choices=("png", "svg"), help="also draw the learning curve")
    add("--force", action="store_true", help="write into a directory that is not empty")


def _add_learn_command(commands: Any) -> None:
    command = _add_command(commands, "learn", "learn:run_learn", "take a lesson")
    _add_screen_options(command)
    lesson_help = "a teacher's file, or one from `rltui list lessons`"
    command.add_argument("lesson", nargs="?", metavar="FILE|NAME", help=lesson_help)


def _add_watch_command(commands: Any) -> None:
    command = _add_command(commands, "watch", "watch:run_watch", "watch a run live, read-only")
    _add_screen_options(command)
    command.add_argument("name", nargs="?", metavar="NAME", help="needed only if several are running")


def _add_stop_command(commands: Any) -> None:
    command = _add_command(commands, "stop", "stop:run_stop", "save a run and stop it")
    command.add_argument("name", metavar="NAME")


def _add_clean_command(commands: Any) -> None:
    command = _add_command(commands, "clean", "clean:run_clean", "list autosaves, and delete them after asking")
    command.add_argument("names", nargs="*", metavar="NAME", help="only these autosaves")
    command.add_argument("--all", action="store_true", help="include those of other working directories")
    command.add_argument("--yes", action="store_true", help="delete without asking")


def _add_list_command(commands: Any) -> None:
    command = _add_command(commands, "list", "list_command:run_list", "list what is available")
    _add_json_option(command)
    command.add_argument("what", choices=("envs", "algorithms", "settings", "agents", "lessons", "runs"))
    command.add_argument("algorithm", nargs="?", metavar="ALGO", help="whose settings to list")


def _build_parser() -> argparse.ArgumentParser:
    parser = _ArgumentParser(
        prog="rltui",
        description="A reinforcement-learning playground for the terminal. With no command, it opens the app.",
    )
    parser.add_argument("--version", action=_VersionAction, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    _add_open_command(commands)
    _add_train_command(commands)
    _add_eval_command(commands)
    _add_replay_command(commands)
    _add_sweep_command(commands)
    _add_ablate_command(commands)
    _add_compare_command(commands)
    _add_reproduce_command(commands)
    _add_export_command(commands)
    _add_learn_command(commands)
    _add_watch_command(commands)
    _add_stop_command(commands)
    _add_clean_command(commands)
    _add_list_command(commands)
    return parser


def _attach_negative_numbers(arguments: Sequence[str]) -> list[str]:
    """Join each negative number to its option with "=", because argparse takes -1,440 or -1e3 for an option."""
    joined: list[str] = []
    for argument in arguments:
        if joined and re.fullmatch(r"--[a-z-]+", joined[-1]) and re.match(r"-\.?\d", argument):
            joined[-1] += f"={argument}"
        else:
            joined.append(argument)
    return joined


def parse_arguments(arguments: Sequence[str]) -> argparse.Namespace:
    """Parse `arguments` (without the program name). The default command is `open`.

    Raises:
        InputError: The arguments are invalid.
    """
    if not arguments or (arguments[0].startswith("-") and arguments[0] not in ("-h", "--help", "--version")):
        arguments = ["open", *arguments]
    options = _build_parser().parse_args(_attach_negative_numbers(arguments))
    if options.wrappers:
        options.allowed_env = join_env_name(options.allowed_env or "", options.wrappers)
    return options
