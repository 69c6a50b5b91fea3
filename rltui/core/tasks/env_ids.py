"""Environment names: an id or a code reference, followed by any wrappers."""

import re
from collections.abc import Iterable

WRAPPER_SEPARATOR = " | "
OBJECT_PREFIX = "python:"  # Starts the name of an environment or wrapper that was passed as an object.
GYMNASIUM_WRAPPERS = "gymnasium.wrappers"

_VERSION_SUFFIX = re.compile(r"-v(\d+)$", re.IGNORECASE)


def strip_version(name: str) -> str:
    """Remove a suffix such as "-v1" from `name`."""
    return _VERSION_SUFFIX.sub("", name)


def find_env_id(name: str, env_ids: Iterable[str]) -> str | None:
    """Return the entry of `env_ids` that `name` matches, or None. A name without a version matches the newest."""
    matches = [env_id for env_id in env_ids if name.lower() in (env_id.lower(), strip_version(env_id).lower())]
    return max(matches, key=lambda env_id: (env_id == name, len(env_id), env_id), default=None)


def split_env_name(name: str) -> tuple[str, list[str]]:
    """Split `name` into the environment, which may be empty, and its wrappers, innermost first."""
    base_name, *wrapper_names = name.split(WRAPPER_SEPARATOR)
    return base_name, wrapper_names


def join_env_name(base_name: str, wrapper_names: Iterable[str]) -> str:
    """Return the name of `base_name` with `wrapper_names` applied, as in "CartPole-v1 | noise.py:Noise"."""
    return WRAPPER_SEPARATOR.join([base_name, *wrapper_names])


def is_code_reference(name: str, allowed_name: str | None = None) -> bool:
    """Return whether creating the environment `name` would run code that is not Gymnasium's or in `allowed_name`."""
    parts = set(name.split(WRAPPER_SEPARATOR)) - set((allowed_name or "").split(WRAPPER_SEPARATOR))
    return any(part.rpartition(":")[0] not in ("", GYMNASIUM_WRAPPERS) for part in parts)


def list_code_options(name: str) -> list[tuple[str, str]]:
    """Return the command-line options, with their values, that allow a file to create the environment `name`."""
    base_name, wrapper_names = split_env_name(name)
    options = [("--env", base_name)] if is_code_reference(base_name) else []
    if any(map(is_code_reference, wrapper_names)):
        options += [("--wrapper", wrapper_name) for wrapper_name in wrapper_names]
    return options


def format_code_options(name: str) -> str:
    """Format `list_code_options(name)` for a message. Code that was passed as an object has no name to repeat."""
    options = list_code_options(name) or [("--env", name)]
    return " ".join(
        f"{flag} {'FILE.py:FACTORY' if value.startswith(OBJECT_PREFIX) else value}" for flag, value in options
    )
