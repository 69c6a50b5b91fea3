"""Importing a user's Python file by its path, or a user's module by its name."""

import importlib
import sys
import zlib
from collections.abc import Callable
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from rltui.core.errors import FileError, InputError, format_error
from rltui.utils import source_tracker, user_modules


def import_file(path: Path) -> ModuleType:
    """Import the file at `path`, once until it is unloaded. Its directory is added to `sys.path`, as for a script."""
    if not path.expanduser().is_file():
        raise InputError(f"There is no file {path}.")
    resolved_path = path.expanduser().resolve()
    module_name = f"{resolved_path.stem}_{zlib.crc32(bytes(resolved_path)):08x}"
    _add_import_directory(resolved_path.parent)
    if module_name in sys.modules:
        return sys.modules[module_name]
    loader = user_modules.TrackingLoader(module_name, str(resolved_path))
    spec = spec_from_file_location(module_name, resolved_path, loader=loader)
    if spec is None or resolved_path.suffix != ".py":
        raise FileError(path, "is not a Python file")
    _prepare_import()
    sys.modules[module_name] = module = module_from_spec(spec)
    try:
        loader.exec_module(module)
    except (Exception, SystemExit) as error:
        del sys.modules[module_name]
        raise FileError(path, f"could not be imported ({format_error(error)})") from error
    return module


def import_user_module(name: str) -> ModuleType:
    """Import the module `name`, once until it is unloaded. As with `python -m`, it may be in the working directory."""
    if "" not in sys.path:
        sys.path.append("")
    _prepare_import()
    try:
        module = importlib.import_module(name)
    except Exception as error:
        raise InputError(f"The module {name!r} could not be imported ({format_error(error)}).") from error
    user_modules.adopt_module(name)
    return module


def import_callable(reference: str) -> Callable[..., Any]:
    """Import the class or function that `reference` names, as `file.py:Name` or `module:Name`."""
    source, _, name = reference.rpartition(":")
    if not source:
        raise InputError(f"Name a class or function as FILE.py:NAME or MODULE:NAME, not {reference!r}.")
    member = getattr(import_file(Path(source)) if source.endswith(".py") else import_user_module(source), name, None)
    if not callable(member):
        raise InputError(f"{source} has no class or function called {name!r}.")
    return member


def _prepare_import() -> None:
    user_modules.install_import_hook()
    importlib.invalidate_caches()  # A directory's cached listing may predate a new module.


def _add_import_directory(directory: Path) -> None:
    """Add `directory` to `sys.path`: after the libraries, unless it must precede a helper module of the same name."""
    entry = str(directory)
    if entry not in sys.path:
        sys.path.append(entry)
    module_names, shadowed_paths = _list_module_names(directory), []
    for other_entry in list(sys.path):
        other_directory = Path(other_entry).resolve()
        if other_directory == directory or source_tracker.is_library_path(str(other_directory)):
            continue
        shared_names = module_names & _list_module_names(other_directory)
        shadowed_paths += [other_directory / f"{name}{suffix}" for name in shared_names for suffix in ("", ".py")]
        if shared_names and sys.path.index(other_entry) < sys.path.index(entry):
            sys.path.remove(entry)
            sys.path.insert(sys.path.index(other_entry), entry)

    module_files = user_modules.get_module_files()
    shadowed_packages = {
        name.partition(".")[0]
        for name, file in module_files.items()
        if file and any(map(Path(file).resolve().is_relative_to, shadowed_paths))
    }
    user_modules.unload_modules(name for name in module_files if name.partition(".")[0] in shadowed_packages)


def _list_module_names(directory: Path) -> set[str]:
    """Return the names that `directory` may provide to `import`. Any subdirectory is a namespace package."""
    return set(filter(str.isidentifier, (path.name.removesuffix(".py") for path in directory.glob("*"))))
