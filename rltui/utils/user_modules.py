"""The user's modules: an import hook that loads them from source and tracks their files, and their unloading."""

import ast
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import resolve_name
from pathlib import Path
from types import CodeType, FrameType, ModuleType

from rltui.utils import source_tracker

# These cannot be reloaded, and an editable install places them outside site-packages.
_LIBRARY_NAMES = frozenset({"rltui", "gymnasium", "numba", "numpy", "torch", "__main__", "__mp_main__"})

_loaded_modules: dict[str, str] = {}  # The file of each module that rltui imported, or "" for a namespace package.
_adopted_modules: dict[str, str] = {}  # The same for dependencies that the calling program had already imported.
_unload_callbacks: list[Callable[[], None]] = []
_code_version = 1
_working_directory: Path | None = None  # Relative paths and imports resolve in it. None until the next check.


class TrackingLoader(SourceFileLoader):
    """Tracks a module's dependencies. It bypasses cached bytecode, which misses a same-size edit within a second."""

    def get_code(self, fullname: str) -> CodeType:
        _loaded_modules[fullname] = self.path
        source_tracker.track_code(self.path)
        source = self.get_data(self.path)
        code = compile(source, self.path, "exec", dont_inherit=True)
        _track_references(source, Path(self.path), fullname)
        return code


class _TrackingFinder:
    """Substitutes `TrackingLoader` in the specs that the other finders return for the user's modules."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        importer = sys._getframe().f_back
        while importer and importer.f_globals.get("__name__", "").startswith(("importlib", "_frozen_importlib")):
            importer = importer.f_back
        if name.partition(".")[0] in _LIBRARY_NAMES or not _is_called_by_rltui(importer):
            return None
        specs = (finder.find_spec(name, path, target) for finder in sys.meta_path if _is_other_finder(finder))
        spec = next(filter(None, specs), None)
        is_user_module = spec is not None and _is_user_spec(spec)
        if is_user_module or (spec is None and source_tracker.find_calling_module(importer)):
            _track_candidates(name.rpartition(".")[2], sys.path if path is None else path)
        if spec and is_user_module:
            _loaded_modules[name] = spec.origin or ""
            if spec.origin and type(spec.loader) is SourceFileLoader:
                spec.loader = TrackingLoader(name, spec.origin)
            elif spec.origin:
                source_tracker.track_code(spec.origin)
        return spec


@cache
def install_import_hook() -> None:
    """Track the user's modules that rltui imports from now on, directly or through other code."""
    sys.meta_path.insert(0, _TrackingFinder())


def adopt_module(name: str) -> None:
    """Track the module `name` and its dependencies, if it is the user's and was imported without tracking."""
    spec = getattr(sys.modules.get(name), "__spec__", None)
    if name in _loaded_modules or name in _adopted_modules or name.partition(".")[0] in _LIBRARY_NAMES:
        return
    if spec and _is_user_spec(spec):
        _adopted_modules[name] = spec.origin or ""
        adopt_module(name.rpartition(".")[0])
        if spec.origin:
            source_tracker.track_code(spec.origin)
            with suppress(OSError, SyntaxError, ValueError):  # An extension, or a file edited since its import.
                _track_references(Path(spec.origin).read_bytes(), Path(spec.origin), name)


def get_module_files() -> dict[str, str]:
    """Return the file of each tracked module that is loaded, by module name. A namespace package has ""."""
    return {name: path for name, path in (_adopted_modules | _loaded_modules).items() if name in sys.modules}


def get_code_version() -> int:
    """Return a positive number that increases whenever the user's code is unloaded."""
    return _code_version


def add_unload_callback(callback: Callable[[], None]) -> None:
    """Call `callback` once, at the next `unload_user_code`, to undo a side effect of an import."""
    _unload_callbacks.append(callback)


def unload_if_changed() -> None:
    """Unload the user's code if a file that it depends on, or the working directory, has changed."""
    global _working_directory
    _working_directory = _working_directory or Path.cwd()
    changed_paths = set(source_tracker.find_changed_paths(source_tracker.get_digests()))
    if not changed_paths and _working_directory == Path.cwd():
        return
    # The calling program's modules keep the values that it set in them, unless they are outdated themselves.
    if changed_paths & source_tracker.get_paths_read_by(_adopted_modules.values()):
        unload_modules(_adopted_modules)
    unload_user_code()
    _working_directory = Path.cwd()


def unload_user_code() -> None:
    """Make the next import of each module that rltui loaded execute it again. Existing objects keep working."""
    global _code_version, _working_directory
    unload_modules(_loaded_modules)
    _adopted_modules.clear()
    source_tracker.clear_digests()
    while _unload_callbacks:
        _unload_callbacks.pop()()
    _code_version, _working_directory = _code_version + 1, None


def unload_modules(names: Iterable[str]) -> None:
    """Remove the modules called `names` from `sys.modules` and from their parent packages."""
    for name in sorted(names):
        module = sys.modules.pop(name, None)
        _loaded_modules.pop(name, None)
        parent_name, _, attribute = name.rpartition(".")
        if module and getattr(sys.modules.get(parent_name), attribute, None) is module:
            delattr(sys.modules[parent_name], attribute)


def _is_other_finder(finder: object) -> bool:
    return hasattr(finder, "find_spec") and not isinstance(finder, _TrackingFinder)


def _is_called_by_rltui(frame: FrameType | None) -> bool:
    while frame and not frame.f_code.co_filename.startswith(source_tracker.PACKAGE_DIRECTORY):
        frame = frame.f_back
    return frame is not None


def _is_user_spec(spec: ModuleSpec) -> bool:
    locations = [spec.origin] if spec.has_location else list(spec.submodule_search_locations or ())
    return bool(locations) and not any(source_tracker.is_library_path(str(location)) for location in locations)


def _track_candidates(name: str, search_path: Iterable[str]) -> None:
    """Track every location of a module called `name`, since a new file there would change what is imported."""
    for directory in {Path(entry).absolute() for entry in search_path}:
        if not source_tracker.is_library_path(str(directory)) and directory.is_dir():
            for candidate in (f"{name}.py", f"{name}/__init__.py", name):
                source_tracker.track_path(directory / candidate)


def _track_references(source: bytes, path: Path, module_name: str) -> None:
    """Track the file names in `source`, and the modules that it imports from `sys.modules`, bypassing the finder."""
    nodes = list(ast.walk(ast.parse(source)))
    constants = (node.value for node in nodes if isinstance(node, ast.Constant))
    source_tracker.track_file_names(constants, (path.parent, Path.cwd()), reader=str(path))
    package = module_name if path.stem == "__init__" else module_name.rpartition(".")[0]
    for name in _list_imported_names(nodes, package):
        adopt_module(name)


def _list_imported_names(nodes: Iterable[ast.AST], package: str) -> Iterator[str]:
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            with suppress(ImportError):  # A relative import outside a package.
                name = resolve_name("." * node.level + (node.module or ""), package)
                yield from (name, *(f"{name}.{alias.name}" for alias in node.names))
