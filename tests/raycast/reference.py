"""Random levels, and their exact distances from ray–segment and ray–circle algebra, with no distance field.

A level here is nested tuples: ("rect", x, y, width, height, degrees), ("circle", x, y, radius), ("0",), or
(word, under, top).
"""

import numpy as np


def random_level(random, count, reach=10.0, largest=8.0):
    stack = []
    for index in range(count):
        x, y, width, height = *random.uniform(-reach, reach, 2).tolist(), *random.uniform(0.2, largest, 2).tolist()
        degrees = random.uniform(0, 360) * (random.random() < 0.5)
        stack.append(("rect", x, y, width, height, degrees) if random.random() < 0.6 else ("circle", x, y, width / 2))
        while len(stack) > 1 and (random.random() < 0.6 or index == count - 1):
            top, under = stack.pop(), stack.pop()
            word = random.choice(["union", "diff", "intersect"], p=[0.6, 0.34, 0.06])
            stack.append((word, top, under) if word == "diff" else (word, under, top))
    return ("diff", stack[0], ("0",)) if random.random() < 0.6 else stack[0]


def text(level):
    match level:
        case "rect", x, y, width, height, 0:
            return f"{x!r} {y!r} {width!r} {height!r} rect"
        case "rect", x, y, width, height, degrees:
            return f"0 0 {width!r} {height!r} rect {degrees!r} rotate {x!r} {y!r} move"
        case "circle", x, y, radius:
            return f"{x!r} {y!r} {radius!r} circle"
        case word, under, top:
            return f"{text(under)}\n{text(top)} {word}"
    return "0"


def _cross(a, b):
    return (np.conj(a) * b).imag


def _edges(x, y, width, height, degrees):
    corners = np.array([-width - 1j * height, width - 1j * height, width + 1j * height, -width + 1j * height]) / 2
    corners = complex(x, y) + corners * np.exp(1j * np.radians(degrees))
    return zip(corners, np.roll(corners, -1) - corners, strict=True)


def is_solid(level, points):
    match level:
        case "rect", *numbers:
            return np.all([_cross(edge, points - start) > 0 for start, edge in _edges(*numbers)], axis=0)
        case "circle", x, y, radius:
            return np.abs(points - complex(x, y)) < radius
        case word, under, top:
            under, top = is_solid(under, points), is_solid(top, points)
            return {"union": under | top, "intersect": under & top, "diff": top & ~under}[word]
    return np.ones(np.shape(points), bool)


def _crossings(level, origin, directions):
    match level:
        case "rect", *numbers:
            for start, edge in _edges(*numbers):
                share = _cross(start - origin, directions) / _cross(directions, edge)
                t = _cross(start - origin, edge) / _cross(directions, edge)
                yield np.where((share >= 0) & (share <= 1), t, np.nan)
        case "circle", x, y, radius:
            b = ((origin - complex(x, y)) * directions.conj()).real
            root = np.sqrt(b * b - abs(origin - complex(x, y)) ** 2 + radius**2)
            yield from (-b - root, -b + root)
        case _, under, top:
            yield from _crossings(under, origin, directions)
            yield from _crossings(top, origin, directions)


def distances(level, origin, degrees):
    """The first crossing of each ray after which it is in a wall."""
    directions = np.exp(1j * np.radians(degrees))
    with np.errstate(all="ignore"):
        t = np.array(list(_crossings(level, origin, directions)))
    t = np.sort(np.where(t > 0, t, 1e6), axis=0)
    t = t[: max((t < 1e6).sum(axis=0).max(), 1)]
    beyond = (t + np.vstack([t[1:], t[-1] + 1])) / 2
    return np.where(is_solid(level, origin + beyond * directions) & (t < 1e6), t, np.inf).min(axis=0)


def free_points(level, random, count, reach=11.0):
    points = random.uniform(-reach, reach, (200, 2)) @ (1, 1j)
    return points[~is_solid(level, points)][:count].tolist()
