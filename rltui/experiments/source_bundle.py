"""The user's code and data as a snapshot that travels with a job, and its activation on a remote worker."""

import os
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import chdir, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from rltui.core.errors import RunError
from rltui.utils import source_tracker, user_modules
from rltui.utils.file_digests import DIRECTORY_DIGEST, Digests, compute_digest, find_matches

MAX_FILE_BYTES = 32 * 2**20  # A larger file must exist on the worker, at the same path.
FILESYSTEM_ROOT = Path("/")

_activation_lock = threading.Lock()  # Modules and the working directory are shared by a worker's threads.


@dataclass(frozen=True)
class SourceBundle:
    """Files of the client, by their absolute paths there.

    Attributes:
        working_directory: The client's working directory.
        import_directories: The directories that the client imports the user's modules from.
        module_names: The modules that the client has loaded, which a worker must not take from its own cache.
        digests: The digest of each file, directory and glob pattern in the bundle.
        contents: The content of each of those files, or None if it exceeds `MAX_FILE_BYTES`.
    """

    working_directory: str
    import_directories: tuple[str, ...]
    module_names: tuple[str, ...]
    digests: Digests = field(default_factory=dict)
    contents: dict[str, bytes | None] = field(default_factory=dict, repr=False)

    @classmethod
    def from_tracked_files(cls) -> "SourceBundle":
        """Bundle every file that the user's code has used so far in this process."""
        module_files = user_modules.get_module_files()
        directories = [Path(entry).absolute() for entry in sys.path]
        # An editable install may be found without an entry in `sys.path`.
        packages = (Path(file) for name, file in module_files.items() if "." not in name)
        directories += [file.parents[1] for file in packages if file.name == "__init__.py"]
        user_directories = (str(path) for path in directories if not source_tracker.is_library_path(str(path)))
        bundle = cls(str(Path.cwd()), tuple(dict.fromkeys(user_directories)), tuple(module_files))
        return bundle.add_paths(source_tracker.get_digests())

    def add_paths(self, paths: Iterable[str]) -> "SourceBundle":
        """Return a copy that also has those of `paths` that exist. A glob pattern adds its matches."""
        digests, contents = dict(self.digests), dict(self.contents)
        for path in {match for pattern in paths for match in (pattern, *find_matches(pattern))} - digests.keys():
            if digest := compute_digest(path):
                digests[path] = digest
                if (file := Path(path)).is_file():
                    contents[path] = file.read_bytes() if file.stat().st_size <= MAX_FILE_BYTES else None
        return replace(self, digests=digests, contents=contents)

    def find_missing_paths(self, worker_digests: Digests) -> list[str]:
        """Return the paths in `worker_digests` that are not in the bundle, and that differ on the client."""
        return [
            path
            for path, digest in worker_digests.items()
            if path not in self.digests and digest != source_tracker.MODIFIED
            if compute_digest(path) not in (None, digest)
        ]

    @contextmanager
    def activate(self) -> Iterator[Path]:
        """Make the bundle this process's user code, and yield the root directory that its paths are relative to.

        A worker that has the same files at the same paths uses them in place. Any other uses a temporary copy.
        """
        with _activation_lock, tempfile.TemporaryDirectory(prefix="rltui-") as temporary_directory:
            root = FILESYSTEM_ROOT
            if not os.access(self.working_directory, os.X_OK) or source_tracker.find_changed_paths(self.digests):
                root = Path(temporary_directory).resolve()
                self._write_files(root)
            original_path = list(sys.path)
            user_modules.unload_user_code()
            user_modules.unload_modules(self.module_names)
            sys.path[:0] = [str(prepend_root(root, directory)) for directory in self.import_directories]
            try:
                with chdir(prepend_root(root, self.working_directory)):
                    yield root
            finally:
                sys.path[:] = original_path
                user_modules.unload_user_code()

    def get_client_digests(self, root: Path) -> Digests:
        """Return the digests of the files that were used since `activate` yielded `root`, by their client paths.

        Raises:
            RunError: A file was read by its absolute path, and this worker's copy differs from the client's.
        """
        digests, bundled_digests = {}, {}
        for path, digest in source_tracker.get_digests().items():
            if Path(path).is_relative_to(root):
                bundled_digests[str(FILESYSTEM_ROOT / Path(path).relative_to(root))] = digest
            elif self.digests.get(path, digest) != digest and digest not in (None, source_tracker.MODIFIED):
                raise RunError(f"The worker's {path} differs from yours; use a relative path, so that it is sent.")
            else:
                digests[path] = digest
        return digests | bundled_digests

    def _write_files(self, root: Path) -> None:
        directories = [path for path, digest in self.digests.items() if digest == DIRECTORY_DIGEST]
        for directory in (self.working_directory, *directories):
            prepend_root(root, directory).mkdir(parents=True, exist_ok=True)
        for path, content in self.contents.items():
            target = prepend_root(root, path)
            target.parent.mkdir(parents=True, exist_ok=True)
            if content is not None:
                target.write_bytes(content)
            elif compute_digest(path) == self.digests[path]:
                target.symlink_to(path)
            else:
                raise RunError(f"{path} exceeds {MAX_FILE_BYTES >> 20} MB; copy it to the same path on each worker.")


def prepend_root(root: Path, path: str) -> Path:
    """Return the location under `root` of the client's absolute `path`."""
    return root / Path(path).relative_to(FILESYSTEM_ROOT)
