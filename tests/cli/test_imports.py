"""Slow imports (torch, numba, Textual) happen only where they are needed."""

import subprocess
import sys
from pathlib import Path

import rltui
from tests.support.commands import COMMAND_TIMEOUT_SECONDS


def get_imported_modules(code):
    script = f"{code}\nimport pathlib, sys\npathlib.Path('modules').write_text(' '.join(sys.modules))"
    subprocess.run([sys.executable, "-c", script], check=True, timeout=COMMAND_TIMEOUT_SECONDS)
    return set(Path("modules").read_text().split())


def test_first_paint_imports_neither_torch_nor_numba():
    modules = get_imported_modules(
        "import rltui.cli.open_command, rltui.tui.app, rltui.run.config\n"
        "rltui.run.config.create_config('CartPole-v1', 'dqn')"
    )
    assert "textual" in modules
    assert not modules & {"torch", "numba"}


def test_tabular_run_imports_neither_torch_nor_textual():
    command = ["train", "CartPole-v1", "q-learning", "--steps", "100", "--save", "pole"]
    modules = get_imported_modules(f"import rltui.cli\nassert rltui.cli.run_command({command}) == 0")
    assert "numba" in modules
    assert not modules & {"torch", "textual"}


def test_saved_network_acts_and_is_evaluated_without_torch():
    rltui.train("CartPole-v1", "dqn", steps=10).save("pole.safetensors")
    code = "import rltui\nagent = rltui.load('pole.safetensors')\nagent.act([0, 0, 0, 0])\nagent.evaluate(2)"
    assert "torch" not in get_imported_modules(code)
