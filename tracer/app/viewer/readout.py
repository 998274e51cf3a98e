"""What the overlay says: speed, notices and errors."""

import math

from tracer.app.messages import say
from tracer.app.viewer.painter import Picture

_NOTICE_SECONDS = 6.0
_MOST_NOTICES = 4
_COUNTING_SECONDS = 0.5


class Readout:
    def __init__(self) -> None:
        self.speed = ""
        self.waiting_for = ""
        self.errors: dict[str, str] = {}  # by what failed; each stays until that succeeds
        self.notices: dict[str, float] = {}  # with the time at which each goes
        self._counted_from, self._frames = math.inf, 0

    def count(self, picture: Picture, now: float, is_moving: bool) -> None:
        """While things move, the rate is that of frames shown. At rest it is what the last picture would allow."""
        seconds = picture.image.stats["render_seconds"]
        if not is_moving or now < self._counted_from:
            self._counted_from, self._frames = now if is_moving else math.inf, 0
            rate = 1 / seconds
        else:
            self._frames += 1
            if now < self._counted_from + _COUNTING_SECONDS:
                return
            rate, self._counted_from, self._frames = self._frames / (now - self._counted_from), now, 0
        rays = sum(count for name, count in picture.image.stats.items() if name.endswith("_rays"))
        parts = [f"{rate:.{0 if rate >= 10 else 1}f} frames/s", *[f"{rays / seconds / 1e6:.3g} M rays/s"] * (rays > 0)]
        quality = "full quality" if picture.is_finished else f"draft at {picture.scale:.0%}"
        self.speed = ", ".join([*parts, "{}×{}".format(*picture.image.size), quality])

    def notify(self, text: str, now: float) -> None:
        if text not in self.notices:
            say(text)
        self.notices = dict([*self.notices.items(), (text, now + _NOTICE_SECONDS)][-_MOST_NOTICES:])

    def fail(self, what: str, problem: str) -> None:
        if self.errors.get(what) != problem:
            say(f"error: {problem}")
        self.errors[what] = problem

    def update(self, now: float) -> float:
        """Drops old notices, and gives the time at which the next one goes."""
        self.notices = {text: until for text, until in self.notices.items() if until > now}
        return min(self.notices.values(), default=math.inf)

    def messages(self) -> list[str]:
        return [*self.errors.values(), *self.notices, *filter(None, [self.waiting_for])]
