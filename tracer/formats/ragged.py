"""Rows of different lengths, held end to end in one array."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray


def starts_of(sizes: NDArray[Any]) -> NDArray[np.intp]:
    return np.cumsum(sizes) - sizes


def runs(starts: NDArray[Any], sizes: NDArray[Any]) -> NDArray[np.intp]:
    """`range(start, start + size)` for each pair, end to end."""
    return np.repeat(starts - starts_of(sizes), sizes) + np.arange(sizes.sum())


def groups(keys: NDArray[Any]) -> Iterator[tuple[Any, NDArray[np.intp]]]:
    """Each different key, in order, and the places where it stands."""
    order = np.argsort(keys, kind="stable")
    different, firsts = np.unique(keys[order], return_index=True)
    return zip(different.tolist(), np.split(order, firsts[1:]), strict=False)
