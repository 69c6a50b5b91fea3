"""Shared test setup: an isolated working directory, one compute thread and deterministic property tests."""

import os

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[variable] = "1"  # Read once, when NumPy or torch is first imported.

import pytest  # noqa: E402
from hypothesis import HealthCheck, settings  # noqa: E402

from rltui.utils import user_modules  # noqa: E402

settings.register_profile(
    "deterministic",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("deterministic")


@pytest.fixture(autouse=True)
def isolated_directory(tmp_path, monkeypatch):
    """Keep saves, autosaves and logs out of the repository and the user's home directory."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


@pytest.fixture(autouse=True)
def unload_user_code():
    """Keep one test's environments and plugins out of the tracked sources of the next."""
    yield
    user_modules.unload_user_code()
