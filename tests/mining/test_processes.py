"""The engine as a guest in somebody else's process."""

import os
import signal
import subprocess
import sys
import textwrap
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from oracles import as_dict, brute_force, random_baskets

import goeswith as gw


def run_python(script, **environment):
    command = [sys.executable, "-c", textwrap.dedent(script)]
    done = subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stderr
    return done


def test_several_threads_mine_at_once():
    baskets = random_baskets(3)
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda count: as_dict(gw.mine(baskets, min_count=count)), range(2, 10))
        assert list(results) == [brute_force(baskets, count) for count in range(2, 10)]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
def test_a_forked_child_mines_after_its_parent():
    run_python("""
        import os, signal
        import numpy as np, polars as pl
        import goeswith as gw

        baskets = np.random.default_rng(0).zipf(1.3, (20_000, 6)).astype(str).tolist()
        column = pl.Series(baskets)

        def answers():
            results = [gw.mine(data, min_count=5, kind="closed") for data in (baskets, column)]
            return [(r.to_polars().rows(), r.rules(limit=9).rows()) for r in results]

        expected = answers()
        column.explode().sort()  # Starts the threads of Polars, which a child does not inherit.
        if os.fork() == 0:
            signal.alarm(120)
            os._exit(answers() != expected)
        assert os.wait()[1] == 0
    """)


@pytest.mark.skipif(os.name != "posix", reason="needs a signal for one thread")
def test_ctrl_c_ends_a_search_that_would_take_days():
    baskets = np.random.default_rng(0).random((2000, 150)) < 0.7
    gw.mine(baskets, min_count=1900)
    threads = threading.active_count()

    def press_once_searching():
        while not any(thread.name.startswith("goeswith") for thread in threading.enumerate()):
            time.sleep(0.01)
        time.sleep(0.2)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    keyboard = threading.Thread(target=press_once_searching)
    keyboard.start()
    with pytest.raises(KeyboardInterrupt):
        gw.mine(baskets, min_count=2, kind="maximal", min_size=100)
    keyboard.join()
    assert threading.active_count() == threads


KERNEL = """
from goeswith._core.kernel import kernel
from callee import step

@kernel
def run(number):
    return step(number)
"""


def write_kernels(folder, amount):
    (folder / "caller.py").write_text(KERNEL)
    callee = "from goeswith._core.kernel import inlined\nstep = inlined(lambda n: n + {})\n"
    (folder / "callee.py").write_text(callee.format(amount))
    return f"import sys; sys.path.insert(0, {str(folder)!r}); import caller; print(caller.run(1))"


def test_compiling_is_announced_once_and_again_when_a_callee_changes(tmp_path):
    first, second = (run_python(write_kernels(tmp_path, 1)) for _ in range(2))
    changed = run_python(write_kernels(tmp_path, 10))
    assert [done.stdout for done in (first, second, changed)] == ["2\n", "2\n", "11\n"]
    assert ["Compiling" in done.stderr for done in (first, second, changed)] == [True, False, True]


def test_kernels_run_where_no_cache_folder_can_be_made(tmp_path):
    # Files in the folders' places stop even root.
    (tmp_path / "__pycache__").touch()
    blocked = str(tmp_path / "__pycache__" / "inside")
    homes = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], blocked)
    done = run_python(write_kernels(tmp_path, 1), **homes)
    assert done.stdout == "2\n"
    assert "NUMBA_CACHE_DIR" in done.stderr


def test_these_tests_run_with_bounds_checks():
    from goeswith._mining.kernels.root import count_items

    with pytest.raises(IndexError):
        count_items(np.array([0, 1]), np.array([5], np.uint32), *np.zeros((2, 1), np.int64))
