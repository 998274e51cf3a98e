"""Running a kernel on every core.

Each thread calls the kernel once, without the GIL, and takes numbered tasks from a shared counter:

    @kernel
    def draw(tasks, ...):
        for tile in claim(tasks):

The calling thread only waits, so it hears Ctrl-C at once, even during compilation.
"""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Annotated, Any

from numba import types
from numba.core import cgutils
from numba.core.imputils import RefType, iternext_impl
from numba.extending import lower_builtin, models, register_model

from tracer.compute.jit import inline
from tracer.compute.lanes import define, stub
from tracer.compute.memory import fetch_add
from tracer.compute.tables import Int64, Record, RowType, Table
from tracer.job import Job

_MOST_THREADS = 1024
_PROGRESS_SECONDS = 0.1
_pool: ThreadPoolExecutor


def _new_pool() -> None:
    global _pool
    _pool = ThreadPoolExecutor(_MOST_THREADS, "tracer")  # Threads start only as they are needed.


_new_pool()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_new_pool)  # A forked child has none of its parent's threads.


class Tasks(Record):
    count: Int64  # falls to 0 when the job is cancelled
    _spacing: Annotated[Table[Int64], 15]  # keeps the busy counter off the cache line that is only read
    taken: Annotated[Table[Int64], 1]


class _Claims(types.SimpleIteratorType):
    pass


def _next_task(tasks: Tasks) -> tuple[int, bool]:
    task = fetch_add(tasks.taken, 0, 1)
    return task, task < tasks.count


@lower_builtin("iternext", _Claims)
@iternext_impl(RefType.UNTRACKED)
def _emit_next(context: Any, builder: Any, signature: Any, values: list[Any], result: Any) -> None:
    typed = types.Tuple((types.int64, types.boolean))(Tasks._numba_type_)
    task, valid = cgutils.unpack_tuple(builder, context.compile_internal(builder, _next_task, typed, values))
    result.yield_(task)
    result.set_valid(valid)


claim = stub("claim", "Iterates over the numbers of the tasks that no other thread has taken.")
register_model(_Claims)(models.OpaqueModel)
define(claim, lambda tasks: _Claims("claims", types.int64), lambda c, b, s, values: values[0], (RowType,))


@inline
def cancelled(tasks: Tasks) -> bool:
    """For a task that may be long to look at now and then."""
    return tasks.count == 0


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run(
    kernel: Callable[..., Any],
    count: int,
    *arguments: object,
    job: Job,
    threads: int | None = None,
    progress: tuple[float, float] | None = (0.0, 1.0),
) -> list[Any]:
    """Has `kernel(tasks, *arguments)` do `count` tasks, and gives what each thread returned.

    `progress` is the stretch of the whole job that this covers.
    """
    tasks = Tasks(count=count)
    job.stop_workers = lambda: setattr(tasks, "count", 0)
    job.check()
    calls = [_pool.submit(kernel, tasks, *arguments) for _ in range(min(threads or core_count(), count))]
    try:
        while wait(calls, _PROGRESS_SECONDS).not_done:
            if job.on_progress and progress and (taken := tasks.memory["taken"].item()):
                start, end = progress
                job.on_progress(start + (end - start) * min(taken / count, 1.0))
    finally:
        job.stop_workers()
    job.check()
    return [call.result() for call in calls]
