"""Points in a table of text, parted by commas, semicolons, tabs or spaces."""

import re
from pathlib import Path

import numpy as np

from tracer.errors import TracerError, shown
from tracer.formats.particles.columns import from_array, from_columns, plain_name
from tracer.formats.particles.trajectory import Trajectory
from tracer.formats.text import decoded, is_number, read_bytes, split, table

_DELIMITERS = ";", "\t", ",", None
_MOST_TITLE_LINES = 100
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d)")


def read_csv(path: Path) -> Trajectory:
    text = decoded(read_bytes(path))
    first, delimiter, names = _heading(text.split("\n", _MOST_TITLE_LINES)[:_MOST_TITLE_LINES])
    rows = "\n" + "".join(text.split("\n", first)[first:])
    if delimiter != "," and "," in rows and "." not in rows:
        rows = _DECIMAL_COMMA.sub(".", rows)
    if delimiter and _has_empty_rows(rows, delimiter):
        rows = re.sub(r'(?m)^[ \t,;"]+$', "", rows)
    lines = (re.sub(r"(?m)^[ \t]*#(?![0-9A-Fa-f]{6}\b).*", "", rows) if "#" in rows else rows).split("\n")[1:]
    width = len(split(next((line for line in lines if line.strip()), ""), delimiter))
    if names:
        while len(names) > width > 0 and not names[-1]:
            names.pop()
        if width == len(names) + 1:  # R writes no name over its row labels; some end each row with a delimiter.
            ends_empty = not split(next(filter(str.strip, lines)), delimiter)[-1]
            names = [*names, ""] if ends_empty else ["", *names]
        return Trajectory.of(from_columns(zip(names, table(lines, first + 1, len(names), delimiter), strict=True)))
    columns = table(lines, first + 1, width, delimiter)
    array = np.column_stack([column for column in columns if column.dtype.kind == "f"])
    if columns[0].dtype.kind == "U" and array.shape[1] >= 3:
        return Trajectory.of(from_columns({"species": columns[0], "pos": array[:, :3]}.items()))
    return Trajectory.of(from_array(array))


def _has_empty_rows(rows: str, delimiter: str) -> bool:
    return any(f"\n{start}" in rows for start in (delimiter, " ", '""'))


def _heading(lines: list[str]) -> tuple[int, str | None, list[str]]:
    """The first row of data, the delimiter, and the columns' names if there are any. Titles above are passed over."""
    above = ""
    for index, line in enumerate(lines):
        for delimiter in _DELIMITERS:
            names = split(line.lstrip("#/% ") if delimiter is None else line, delimiter)
            if (
                {"x", "y"} <= set(map(plain_name, names))
                and not any(map(is_number, names))
                and (delimiter or "," not in line)
            ):
                below = next((row for row in lines[index + 1 :] if row.strip(" \t,;") and row[0] != "#"), "0")
                if any(is_number(word.replace(",", ".")) for word in split(below, delimiter)):
                    return index + 1, delimiter, names
        if line.lstrip().startswith("#"):
            continue
        for delimiter in _DELIMITERS:
            words = [word for word in split(line, delimiter) if word]
            count = sum(is_number(_DECIMAL_COMMA.sub(".", word, 1)) for word in words)
            if count >= max(2, len(words) - 1):
                if len(named := split(above, delimiter)) == len(words) and not any(map(is_number, named)):
                    raise TracerError(f"has no columns x, y and z among {shown(named)}; rename them", f"line {index}")
                if above and any(map(is_number, named)) and len(named) == len(words):
                    raise TracerError(f"expected numbers, not {shown(above)}", f"line {index}")
                return index, delimiter, []
        above = line if line.strip() else above
    raise TracerError("has no columns x, y and z, nor rows of numbers; check that it is a table of points")
