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

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import RefType, iternext_impl
from numba.extending import lower_builtin, models, register_model

from tracer.compute.jit import inline
from tracer.compute.lanes import I64, define, stub
from tracer.compute.memory import fetch_add
from tracer.compute.tables import BYTE, Int64, Record, RowType, Table
from tracer.job import Job

_MOST_THREADS = 1024
_SHARES_A_THREAD = 16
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
    shares: Int64  # A thread takes one of this many shares of what is left,
    largest_share: Int64  # but no more tasks than this.
    _spacing: Annotated[Table[Int64], 13]  # keeps the busy counter off the cache line that is only read
    taken: Annotated[Table[Int64], 1]


class _Share(Record):
    """The tasks that one thread has taken, and not yet done."""

    next: Int64
    end: Int64


class _Claims(types.SimpleIteratorType):
    pass


def _next_task(tasks: Tasks, share: _Share) -> tuple[int, bool]:
    if share.next == share.end:  # Shares shrink toward the end, so that the threads finish together.
        size = max(min((tasks.count - tasks.taken[0]) // max(tasks.shares, 1), tasks.largest_share), 1)
        share.next = fetch_add(tasks.taken, 0, size)
        share.end = share.next + size
    share.next += 1
    return share.next - 1, share.next <= tasks.count


@lower_builtin("iternext", _Claims)
@iternext_impl(RefType.UNTRACKED)
def _emit_next(context: Any, builder: Any, signature: Any, values: list[Any], result: Any) -> None:
    typed = types.Tuple((types.int64, types.boolean))(Tasks._numba_type_, _Share._numba_type_)
    given = context.compile_internal(builder, _next_task, typed, cgutils.unpack_tuple(builder, values[0]))
    task, valid = cgutils.unpack_tuple(builder, given)
    result.yield_(task)
    result.set_valid(valid)


def _emit_claim(context: Any, builder: Any, signature: Any, values: list[Any]) -> Any:
    share = cgutils.alloca_once(builder, ir.ArrayType(I64, len(_Share.layouts)), zfill=True)
    return cgutils.pack_array(builder, [values[0], builder.bitcast(share, values[0].type)])


claim = stub("claim", "Iterates over the numbers of the tasks that no other thread has taken.")
_PAIR_OF_ROWS = ir.ArrayType(BYTE.as_pointer(), 2)
register_model(_Claims)(lambda manager, kind: models.PrimitiveModel(manager, kind, _PAIR_OF_ROWS))
define(claim, lambda tasks: _Claims("claims", types.int64), _emit_claim, (RowType,))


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
    in_a_row: int = 1,
) -> list[Any]:
    """Has `kernel(tasks, *arguments)` do `count` tasks, and gives what each thread returned.

    `progress` is the stretch of the whole job that this covers. A thread takes up to `in_a_row` tasks at a time: for
    tiles, which would otherwise share the cache lines at their edges with another core's.
    """
    threads = min(threads or core_count(), count)
    tasks = Tasks(count=count, shares=_SHARES_A_THREAD * threads, largest_share=in_a_row)
    job.stop_workers = lambda: setattr(tasks, "count", 0)
    job.check()
    calls = [_pool.submit(kernel, tasks, *arguments) for _ in range(threads)]
    try:
        while wait(calls, _PROGRESS_SECONDS).not_done:
            if job.on_progress and progress and (taken := tasks.memory["taken"].item()):
                start, end = progress
                job.on_progress(start + (end - start) * min(taken / count, 1.0))
    finally:
        job.stop_workers()
    job.check()
    return [call.result() for call in calls]
