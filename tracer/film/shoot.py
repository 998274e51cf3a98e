"""The loop that streams a film's frames to its files, in order, with only a few in memory."""

import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from typing import Any, TypeVar

from tracer.film.cluster import Cluster
from tracer.film.local import ThisMachine
from tracer.film.recorder import Recorder
from tracer.film.shots import Shot
from tracer.job import Job

Item = TypeVar("Item")
_SUMMED = "_rays", "_hits", "render_seconds"  # endings of names in Image.stats


def shoot(shots: Iterable[Shot], recorder: Recorder, scheduler: Any, job: Job) -> dict[str, Any]:
    """Gives the number of frames, how many of them an earlier run had left, and the sums of their rays and times."""
    totals: Any = Counter(frames=recorder.length, reused_frames=0, save_seconds=0)
    machines: ThisMachine | Cluster = ThisMachine() if scheduler is None else Cluster(scheduler)

    def start(shot: Shot) -> tuple[Shot, list[Any], Any]:
        holders = recorder.holders(shot)
        return shot, holders, None if holders else machines.start(shot)

    with closing(machines), recorder:
        for shot, holders, wait in _ahead(map(start, shots), machines.capacity):
            frame_job = _share_of(job, shot.number, recorder.length)
            if holders:
                pixels = None
                totals["reused_frames"] += 1
            else:
                image = wait(frame_job)
                pixels = image.pixels
                totals.update({name: n for name, n in image.stats.items() if name.endswith(_SUMMED)})
            started = time.perf_counter()
            recorder.add(shot, holders, pixels)
            totals["save_seconds"] += time.perf_counter() - started
            if frame_job.on_progress:
                frame_job.on_progress(1.0)
    return dict(totals)


def _ahead(items: Iterable[Item], count: Callable[[], int]) -> Iterator[Item]:
    """The same items, each given only once `count()` of them have been taken and not yet given."""
    taken: deque[Item] = deque()
    for item in items:
        taken.append(item)
        if len(taken) >= count():
            yield taken.popleft()
    while taken:
        yield taken.popleft()


def _share_of(whole: Job, number: int, length: int) -> Job:
    """One frame's job, which reports to the film's and is cancelled with it."""
    report = whole.on_progress
    part = Job((lambda share: report((number + share) / length)) if report else None)
    whole.stop_workers = part.cancel
    whole.check()
    return part
