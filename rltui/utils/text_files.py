"""Reading of user-written text files: configs, maps and lessons."""

from pathlib import Path

from rltui.core.errors import FileError

MAX_FILE_BYTES = 2**20


def read_text(path: Path) -> str:
    """Read `path` as UTF-8, with or without a byte-order mark, and with any line endings.

    Raises:
        FileError: The file is unreadable, not a regular file, not UTF-8, or larger than `MAX_FILE_BYTES`.
    """
    try:
        expanded_path = path.expanduser()
        if expanded_path.exists() and not expanded_path.is_file():
            raise FileError(path, "is not a file")
        with expanded_path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise FileError(path, f"could not be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise FileError(path, "is not UTF-8 text; save it as UTF-8") from None
    if len(text) > MAX_FILE_BYTES:
        raise FileError(path, f"is larger than the limit of {MAX_FILE_BYTES >> 20} MB")
    return text
