"""Running one function over many parts, on local threads or on the user's executor."""

import contextlib
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import (
    BrokenExecutor,
    CancelledError,
    Executor,
    Future,
    ThreadPoolExecutor,
    wait,
)
from typing import Any, TypeVar

from goeswith._core.errors import Error, InputError, whole_number

Part = TypeVar("Part")
Result = TypeVar("Result")

_UNKNOWN_WORKERS = 16


def thread_count(threads: int | None = None) -> int:
    """The threads asked for, or else one for each core that this process may use."""
    if threads is None:
        affinity = getattr(os, "sched_getaffinity", None)
        return len(affinity(0)) if affinity else os.cpu_count() or 1
    return whole_number("threads", threads)


def worker_count(executor: Any) -> int:
    """How many tasks an executor runs at once, as far as it lets on."""
    if hasattr(executor, "get_executor"):
        return max(sum(executor.nthreads().values()), thread_count())
    return getattr(executor, "_max_workers", None) or _UNKNOWN_WORKERS


def run_tasks(
    task: Callable[[Part], Result],
    parts: Iterable[Part],
    *,
    threads: int | None = None,
    executor: Any = None,
    interrupt: Callable[[], None] | None = None,
    waiting: Callable[[], None] | None = None,
) -> Iterator[Result]:
    """Yield `task(part)` for each part, in order.

    Parts are drawn only a little ahead of the results, so memory stays bounded. On an error or
    Ctrl-C, waiting tasks are cancelled and `interrupt` is called to end the running ones.
    `waiting` is called a few times a second for as long as a result is due.
    """

    def outcome(future: Future[Result]) -> Result:
        # In short waits, since on Windows a long one does not see Ctrl-C.
        while not future.done() and wait([future], timeout=0.2).not_done:
            if waiting:
                waiting()
        return future.result()

    if executor is None and thread_count(threads) == 1 and not (interrupt or waiting):
        yield from map(task, parts)
        return
    with contextlib.ExitStack() as stack:
        if executor is None:
            workers = thread_count(threads)
            # A pool for each call: a lasting one would have no threads in a forked child.
            pool: Executor = stack.enter_context(ThreadPoolExecutor(workers, "goeswith"))
            in_flight = 2 * workers
        else:
            pool, in_flight = _as_executor(executor), 2 * worker_count(executor)
        pending: deque[Future[Result]] = deque()
        try:
            for part in parts:
                pending.append(pool.submit(task, part))
                if len(pending) >= in_flight:
                    yield outcome(pending[0])
                    pending.popleft()
            while pending:
                yield outcome(pending[0])
                pending.popleft()
        except BaseException as error:
            if interrupt:
                interrupt()
            with contextlib.suppress(Exception):  # A cluster that is gone cannot be told.
                for future in pending:
                    future.cancel()
            if executor is not None and _is_executors_fault(error):
                raise Error(
                    f"The executor lost its workers or its scheduler ({type(error).__name__}). "
                    "Check that they are running and have memory to spare, then run again."
                ) from error
            raise


def _is_executors_fault(error: BaseException) -> bool:
    from_dask = type(error).__module__.startswith("distributed.")
    return from_dask or isinstance(error, BrokenExecutor | CancelledError)


def _as_executor(executor: Any) -> Executor:
    if hasattr(executor, "get_executor"):  # A Dask client.
        return executor.get_executor(pure=False)
    if not isinstance(executor, Executor):
        raise InputError(
            "executor must be a Dask client or a concurrent.futures executor; "
            f"got {type(executor).__name__}."
        )
    return executor
