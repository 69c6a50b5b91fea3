"""Post-import hooks, which react to a module's import without triggering it."""

import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any


def call_after_import(module_name: str, callback: Callable[[], None]) -> None:
    """Call `callback` once `module_name` has been imported, or immediately if it already has."""
    if module_name in sys.modules:
        callback()
    else:
        sys.meta_path.insert(0, _ImportWatcher(module_name, callback))


class _ImportWatcher:
    """A meta path finder that wraps the loader of one module."""

    def __init__(self, module_name: str, callback: Callable[[], None]) -> None:
        self._module_name, self._callback = module_name, callback

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec: Any = PathFinder.find_spec(name, path) if name == self._module_name else None
        if spec:
            original_exec_module = spec.loader.exec_module

            def exec_module(module: Any) -> None:
                original_exec_module(module)
                self._callback()

            spec.loader.exec_module = exec_module
        return spec
