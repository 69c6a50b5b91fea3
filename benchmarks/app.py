"""Measure the app's startup, key latency, output bandwidth, speed and memory, also on large inputs. Linux only.

python benchmarks/app.py [WORD ...]
"""

import json
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median, quantiles

from common import print_table
from screen import AppProcess

from rltui.utils.formatting import format_abbreviated

SLOW_ENV_SOURCE = """
import time, gymnasium as gym
class Slow(gym.Wrapper):
    def __init__(self): super().__init__(gym.make("CartPole-v1"))
    def step(self, action):
        time.sleep(0.05)
        return super().step(action)
"""
MEASUREMENT_SECONDS = 6
CPU_MEASUREMENT_SECONDS = 8


def create_training_cases(directory: Path) -> dict[str, tuple[str, tuple[int, int]]]:
    rows = ["S" + "." * 199, *["." * 200] * 198, "." * 199 + "G"]
    (directory / "large.txt").write_text("\n".join(["step = -0.01", "slip = 0.1", *rows]))
    (directory / "slow.py").write_text(SLOW_ENV_SOURCE)
    default_size = (120, 40)
    return {
        "CartPole Q-learning": ("CartPole-v1 q-learning", default_size),
        "MountainCar DQN": ("MountainCar-v0 dqn", default_size),
        "the same, `--low-bandwidth`": ("MountainCar-v0 dqn --low-bandwidth", default_size),
        "the same, 300×80": ("MountainCar-v0 dqn", (300, 80)),
        "Blackjack Monte Carlo": ("Blackjack-v1 monte-carlo", default_size),
        "a 200×200 GridWorld": (f"GridWorld q-learning --env-arg map={directory / 'large.txt'}", default_size),
        "a table of a million states": ("MountainCar-v0 q-learning --set bins=1000", default_size),
        "256×256, a buffer of a million": ("CartPole-v1 dqn --set width=256 --set buffer_size=1000000", default_size),
        "50 ms a step": (f"{directory / 'slow.py'}:Slow q-learning", default_size),
    }


def measure_headless_rate(arguments: list[str], steps: int) -> float:
    """Return the steps per wall-clock second over `steps` steps without the UI. As in the app, evaluation counts."""
    code = (
        "import sys, time; from rltui.cli import parser, run_options; from rltui.run.config import Budget\n"
        "run = run_options.create_run(run_options.read_run_spec(parser.parse_arguments(sys.argv[2:])))\n"
        "from rltui.run.training_loop import TrainingLoop; loop = TrainingLoop(run)\n"
        "loop.advance(Budget(1)); start = time.perf_counter(); loop.advance(Budget(int(sys.argv[1])))\n"
        "print(run.steps / (time.perf_counter() - start))"
    )
    return json.loads(subprocess.check_output([sys.executable, "-c", code, str(steps), *arguments]))


def measure_training(label: str, command_line: str, size: tuple[int, int]) -> list[str]:
    """Train `command_line` at maximum speed in a terminal of `size` (columns, rows), and return its table row."""
    arguments = ["open", *command_line.split(), "--steps", str(10**12)]
    with AppProcess([*arguments, "--start", "--speed", "max"], size) as app:
        app.wait_for_text(r"step [1-9]")
        first_step_seconds = app.last_read_time - app.start_time
        start_time, start_bytes, start_steps = app.last_read_time, app.bytes_received, app.read_step_count()
        app.read_output(MEASUREMENT_SECONDS)
        app.wait_for_text(rf"step (?!{app.read_step_count():,})")
        seconds, end_bytes, end_steps = app.last_read_time - start_time, app.bytes_received, app.read_step_count()
        latencies_ms = []
        for key, smoothing in (("]", 50), ("[", 20)) * 30:
            latencies_ms.append(app.measure_response_seconds(key, rf"smooth {smoothing}\b", row_count=2) * 1000)
            app.read_output(random.uniform(0.05, 0.15))
        peak_memory_mb = app.get_peak_memory_mb()
    relative_speed = (end_steps - start_steps) / seconds / measure_headless_rate(arguments, end_steps)
    return [
        label,
        f"{first_step_seconds:.1f}",
        f"{quantiles(latencies_ms, n=20)[-1]:.0f}",
        f"{(end_bytes - start_bytes) / seconds / 1000:.1f}",
        f"{relative_speed:.0%}",
        f"{peak_memory_mb:.0f}",
    ]


def measure_other_cases(directory: Path) -> Iterator[tuple[str, str]]:
    with AppProcess([]) as app:
        app.wait_for_text("CartPole")
        yield "first paint", f"{app.last_read_time - app.start_time:.2f} s"
        app.wait_for_text("ready")
        app.send_keys(" ")
        app.wait_for_text(r"step [1-9]")
        for label, key in (("processor, at speed `auto`", " "), ("processor, paused", "")):
            app.read_output(1)
            start_cpu_seconds, start_bytes = app.get_cpu_seconds(), app.bytes_received
            app.read_output(CPU_MEASUREMENT_SECONDS)
            cpu_fraction = (app.get_cpu_seconds() - start_cpu_seconds) / CPU_MEASUREMENT_SECONDS
            bytes_per_second = (app.bytes_received - start_bytes) / CPU_MEASUREMENT_SECONDS
            yield label, f"{cpu_fraction:.1%} of a core, {bytes_per_second / 1000:.1f} kB/s"
            app.send_keys(key)
        app.send_keys("\x1b[B")
        latencies = []
        for value in ("0.995", "0.99", "0.985", "0.98", "0.95"):
            latencies.append(app.measure_response_seconds("\x1b[D", rf"gamma {value}\b"))
            app.wait_for_text(rf"gamma {value} →")
        yield "slider to the first curve of its preview", f"{median(latencies) * 1000:.0f} ms"
    with AppProcess(["open", "--start", "--speed", "max", "--steps", 10**12]) as app:
        app.wait_for_text(r"step [1-9]")
        latencies = []
        for key, heading in (("?", "Help"), ("g", "Glossary"), ("L", "Lessons"), ("s", "Save the"), ("r", "● playing")):
            app.read_output(0.5)
            latencies.append(app.measure_response_seconds(key, heading) * 1000)
            app.read_output(0.2)
            app.send_keys("\x1b")
        yield "first opening of a dialog or the replay, at `max`", f"{min(latencies):.0f} to {max(latencies):.0f} ms"
    with AppProcess(["open", "--start"], XDG_CACHE_HOME=str(directory / "cold")) as app:
        app.wait_for_text(r"step [1-9]")
        yield "first step ever, with nothing compiled", f"{app.last_read_time - app.start_time:.1f} s"
    with AppProcess(["open", "Blackjack-v1", "monte-carlo", "--episodes", 10**8, "--start", "--speed", "max"]) as app:
        app.wait_for_text(r"episode \d+,\d+,\d+")
        initial_memory_mb = app.get_peak_memory_mb()
        app.wait_for_text("finished", 120)
        yield "memory after 10⁶ and 10⁸ episodes", f"{initial_memory_mb:.0f} and {app.get_peak_memory_mb():.0f} MB"
    subprocess.run(
        [sys.executable, "-m", "rltui", "train", "FrozenLake", "q-learning", "--save", "0"],
        cwd=directory,
        check=True,
        capture_output=True,
    )
    for number in range(1, 1000):
        (directory / f"saved_agents/{number}.safetensors").hardlink_to(directory / "saved_agents/0.safetensors")
    with AppProcess([], PWD=str(directory)) as app:
        app.wait_for_text("ready")
        seconds = app.measure_response_seconds("o", "Saved agents")
        yield "opening the browser on 1,000 agents", f"{format_abbreviated(seconds, 2)} s"


def main(filter_words: list[str]) -> None:
    with tempfile.TemporaryDirectory() as directory_name:
        selected_cases = {
            label: case
            for label, case in create_training_cases(Path(directory_name)).items()
            if any(word in label for word in filter_words or [""])
        }
        print_table(
            ["training at `max`", "first step, s", "keys, p95 ms", "kB/s", "of headless speed", "MB"],
            (measure_training(label, *case) for label, case in selected_cases.items()),
        )
        if not filter_words or "others" in filter_words:
            print()
            print_table(["", "measured"], measure_other_cases(Path(directory_name)))


if __name__ == "__main__":
    main(sys.argv[1:])
