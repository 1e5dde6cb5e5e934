"""Each command on a real scheduler with real worker processes, all on the loopback address."""

import contextlib
import json
import os
import socket
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pytest

import goeswith as gw
from goeswith._core.tasks import run_tasks

distributed = pytest.importorskip("distributed")

LOCAL_ONLY = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
JOBS = {
    "mine": ["mine", "baskets.csv", "--min-count", "3", "--kind", "closed"],
    "logs": ["logs", "access.log", "--show", "views"],
    "cluster": ["cluster", "articles.jsonl", "--show", "documents"],
}
# Runs in a worker, and ends a process without warning as the worker starts on a task.
SABOTEUR = """
import os, signal
from distributed import WorkerPlugin

class Saboteur(WorkerPlugin):
    def transition(self, key, start, finish, **_):
        if finish == "executing":
            os.kill({victim}, signal.SIGKILL)

async def dask_setup(worker):
    await worker.plugin_add(plugin=Saboteur())
"""

pytestmark = pytest.mark.skipif(os.name != "posix", reason="kills processes with a signal")


@contextlib.contextmanager
def dask(*arguments):
    command = [sys.executable, "-m", "dask", *map(str, arguments), *LOCAL_ONLY]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


@contextlib.contextmanager
def scheduler(folder):
    file = folder / "scheduler.json"
    with dask("scheduler", "--port", 0, "--scheduler-file", file) as process:
        while not (file.exists() and file.read_text().rstrip().endswith("}")):
            assert process.poll() is None
            time.sleep(0.1)
        yield json.loads(file.read_text())["address"], process


@contextlib.contextmanager
def worker(address, folder, name, victim=None):
    flags = ["--no-nanny", "--nthreads", 1, "--name", name, "--local-directory", folder]
    if victim:
        (folder / "saboteur.py").write_text(SABOTEUR.format(victim=victim))
        flags += ["--preload", folder / "saboteur.py"]
    with dask("worker", address, *flags) as process, distributed.Client(address) as client:
        while name not in client.run(lambda dask_worker: dask_worker.name).values():
            assert process.poll() is None
            time.sleep(0.1)
        client.close()
        yield process


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A scheduler with one worker. Tests add the second."""
    folder = tmp_path_factory.mktemp("dask")
    with scheduler(folder) as (address, _), worker(address, folder, "sound"):
        yield address


def run(folder, *arguments):
    command = [sys.executable, "-m", "goeswith", *map(str, arguments)]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=600)


@pytest.mark.parametrize("job", JOBS)
def test_two_workers_give_the_local_answer_even_if_one_is_killed(
    cluster, demo_files, tmp_path, job
):
    arguments = [*JOBS[job], "--format", "csv"]
    expected = run(demo_files, *arguments).stdout
    assert len(expected.splitlines()) > 50
    with worker(cluster, tmp_path, "second"):
        assert run(demo_files, *arguments, "--scheduler", cluster).stdout == expected
    with worker(cluster, tmp_path, "doomed", victim="os.getpid()") as doomed:
        # Which worker gets a task is the scheduler's choice.
        for _ in range(8):
            assert run(demo_files, *arguments, "--scheduler", cluster).stdout == expected
            if doomed.poll() is not None:
                break
        assert doomed.poll() is not None


def test_a_scheduler_that_dies_midway_is_a_clear_error(demo_files, tmp_path):
    output = tmp_path / "out.csv"
    with scheduler(tmp_path) as (address, process), worker(address, tmp_path, "one", process.pid):
        done = run(demo_files, *JOBS["mine"], "--scheduler", address, "-o", output)
    assert (done.returncode, output.exists()) == (1, False)
    assert "lost its workers or its scheduler" in done.stderr
    assert "Traceback" not in done.stderr


def test_an_unreachable_scheduler_is_a_clear_error(demo_files):
    with socket.socket() as ours:  # Bound but not listening, so nobody else is there.
        ours.bind(("127.0.0.1", 0))
        done = run(demo_files, *JOBS["mine"], "--scheduler", f"127.0.0.1:{ours.getsockname()[1]}")
    assert done.returncode == 1
    assert done.stderr.startswith("Error: No Dask scheduler answers")


def test_a_process_pool_serves_too_and_says_when_it_breaks(demo_files):
    baskets = gw.read_baskets(demo_files / "baskets.csv")
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        found = gw.mine(baskets, top=300, executor=pool)
        assert found.to_polars().equals(gw.mine(baskets, top=300).to_polars())
        with pytest.raises(gw.Error, match="lost its workers"):
            list(run_tasks(os._exit, [1], executor=pool))
