"""Sweeps on a real Dask scheduler, whose workers have none of the user's files."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from rltui.core.errors import InputError
from rltui.experiments import worker_pool
from rltui.experiments.jobs import Job
from tests.support.commands import COMMAND_TIMEOUT_SECONDS, run_json_command
from tests.support.runs import make_small_config
from tests.support.terminal import wait_until

pytest.importorskip("distributed")

# Dask opens an HTTP port even with no dashboard, so bind that to 127.0.0.1 too.
NODE_SOURCE = """
import asyncio, sys
from distributed import Scheduler, Worker

async def main(*scheduler):
    local = dict(host="127.0.0.1", dashboard=False, dashboard_address="127.0.0.1:0")
    node = Worker(*scheduler, nthreads=1, local_directory=".", **local) if scheduler else Scheduler(port=0, **local)
    async with node:
        print(node.address, flush=True)
        await node.finished()

asyncio.run(main(*sys.argv[1:]))
"""


@pytest.fixture
def start_node(start_process, tmp_path, monkeypatch):
    """A function that starts a scheduler or, given a scheduler's address, a worker."""
    node_directory = tmp_path / "another" / "machine"
    node_directory.mkdir(parents=True)
    monkeypatch.setenv("TMPDIR", str(node_directory))
    return lambda *scheduler: start_process(
        *scheduler, program=(sys.executable, "-c", NODE_SOURCE), cwd=node_directory, stderr=subprocess.DEVNULL
    )


def read_address(process):
    address = process.stdout.readline().strip()
    assert address.startswith("tcp://127.0.0.1:")
    return address


def normalize_records(records):
    return sorted(
        (record["seed"], record["params"]["learning_rate"], record["episodes"], record["score"]) for record in records
    )


def test_sweep_survives_a_killed_worker_and_equals_the_local_sweep(corridor, start_node, start_process):
    address = read_address(start_node())
    workers = [start_node(address), start_node(address)]
    assert len(set(map(read_address, workers))) == 2
    local_records = run_json_command(*corridor.sweep_arguments, "--seeds=6", "--out=local")

    corridor.block_flag.touch()
    sweep = start_process(*corridor.sweep_arguments, "--seeds=6", "--json", "--scheduler", address)
    wait_until(lambda: corridor.get_process_ids("blocked") == {worker.pid for worker in workers})
    workers[0].kill()
    corridor.block_flag.unlink()
    output, errors = sweep.communicate(timeout=COMMAND_TIMEOUT_SECONDS)
    assert sweep.returncode == 0, errors
    assert len(local_records) == 12
    assert normalize_records(map(json.loads, output.splitlines())) == normalize_records(local_records)


def test_jobs_lost_with_the_scheduler_are_not_recorded_as_failures(corridor, start_node, start_process):
    scheduler = start_node()
    address = read_address(scheduler)
    read_address(start_node(address))
    corridor.block_flag.touch()
    sweep = start_process(*corridor.sweep_arguments, "--out=out", "--scheduler", address)
    wait_until(lambda: corridor.get_process_ids("blocked"))
    scheduler.kill()
    errors = sweep.communicate(timeout=COMMAND_TIMEOUT_SECONDS)[1]
    assert (sweep.returncode, errors) == (1, "rltui: The connection to the Dask scheduler was lost.\n")
    assert Path("out/results.jsonl").read_text() == ""


def test_scheduler_without_workers_times_out(start_node, monkeypatch):
    worker_config = worker_pool.WorkerConfig(scheduler_address=read_address(start_node()))
    monkeypatch.setattr(worker_pool, "FIRST_WORKER_TIMEOUT_SECONDS", 0.1)
    with pytest.raises(InputError, match="has no workers"):
        list(worker_pool.run_jobs([Job.from_config(None, make_small_config())], worker_config))
