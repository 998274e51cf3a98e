"""Points in a table of text, parted by commas, semicolons, tabs or spaces."""

import re
import warnings
from pathlib import Path

import numpy as np

from tracer.errors import TracerError, TracerWarning, shown
from tracer.formats.particles.columns import DRAWN, from_array, from_columns, plain_name
from tracer.formats.particles.trajectory import Trajectory
from tracer.formats.text import CUT_SHORT, decoded, is_number, read_bytes, split, table

_DELIMITERS = ";", "\t", ",", None
_MOST_TITLE_LINES = 100
# A row that starts with a colour, or with a spreadsheet's #N/A or #DIV/0!, is no comment.
_COMMENT = re.compile(r"^[ \t]*#(?![0-9A-Fa-f]{6}\b|N/A|[A-Z/0]+[!?]).*", re.MULTILINE)
_EMPTY_ROW = re.compile(r'\n[ \t,;"]+(?=\n|$)')
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d)")
_DECIMAL_POINT = re.compile(r"(?<![\w.])\d*\.\d+(?![\d.,])")  # in a number, not in a date or a name
_QUOTED_CELL = re.compile(r'(?<=[\n,;\t])"[^"]*(?:""[^"]*)*"(?=[\n,;\t]|$)')


def read_csv(path: Path) -> Trajectory:
    text = decoded(read_bytes(path))
    first, delimiter, names = _heading(text.split("\n", _MOST_TITLE_LINES)[:_MOST_TITLE_LINES])
    rows = "\n" + "".join(text.split("\n", first)[first:])
    if delimiter != "," and "," in rows and not _DECIMAL_POINT.search(rows):
        rows = _DECIMAL_COMMA.sub(".", rows)
    if '"' in rows:
        rows = _QUOTED_CELL.sub(_on_one_line, rows)
    rows = _EMPTY_ROW.sub("\n", rows)
    lines = (_COMMENT.sub("", rows) if "#" in rows else rows).split("\n")[1:]
    words = split(next(filter(str.strip, lines), ""), delimiter)
    if not words:
        raise TracerError(f"has no rows under its heading: {CUT_SHORT}")
    if names:
        while len(names) > len(words) and not names[-1]:
            names.pop()
        if len(words) == len(names) + 1:  # R writes no name over its row labels; some end each row with a delimiter.
            names = ["", *names] if words[-1] else [*names, ""]
        loose = {index for index, name in enumerate(names) if plain_name(name) not in DRAWN}
        columns = table(lines, first + 1, len(names), delimiter, loose)
        return Trajectory.of(from_columns(zip(names, columns, strict=True)))
    if _has_pandas_heading(words, "".join(lines[1:2])):
        warnings.warn(f"{path.name}: line {first + 1} is taken to number the columns", TracerWarning, stacklevel=2)
        columns = table(lines[1:], first + 2, len(words), delimiter)
        return Trajectory.of(from_array(np.column_stack(columns[not words[0] :])))
    columns = table(lines, first + 1, len(words), delimiter)
    if len(words) > 3 and words[0] and not is_number(words[0]) and all(map(is_number, words[1:4])):
        return Trajectory.of(from_columns([("species", columns[0]), ("pos", np.column_stack(columns[1:4]))]))
    if not all(map(is_number, words[:3])):
        raise TracerError(f"expected numbers for x, y and z, not {shown(words[:3])}", f"line {first + 1}")
    return Trajectory.of(from_array(np.column_stack([column for column in columns if column.dtype.kind == "f"])))


def _has_pandas_heading(words: list[str], below: str) -> bool:
    """A DataFrame's columns are called 0, 1, 2 by default, and its index nothing. Its floats all have a point."""
    names = words[not words[0] :]
    return names == list(map(str, range(len(names)))) and below.count(".") >= (len(names) if words[0] else 0)


def _on_one_line(cell: re.Match[str]) -> str:
    return cell[0].replace("\n", " ")


def _heading(lines: list[str]) -> tuple[int, str | None, list[str]]:
    """The first row of data, the delimiter, and the columns' names if there are any. Titles above are passed over."""
    above = ""
    for index, line in enumerate(lines):
        below = [(number, row) for number, row in enumerate(lines) if number > index and _is_filled(row)][:2]
        for delimiter in _DELIMITERS:
            names = split(line.lstrip("#/% ") if delimiter is None else line, delimiter)
            if {"x", "y"} <= set(map(plain_name, names)):
                for number, row in below or [(index + 1, "0")]:  # A row of units may come first.
                    if _count_numbers(split(row, delimiter)):
                        return number, delimiter, names
        if not _is_filled(line):
            continue
        for delimiter in _DELIMITERS:
            words = split(line, delimiter)
            if _count_numbers(words) >= max(2, len(list(filter(None, words))) - 1):
                if len(names := split(above, delimiter)) == len(words) and all(names[1:-1]):
                    raise TracerError(f"has no columns x, y and z among {shown(names)}; rename them", f"line {index}")
                return index, delimiter, []
        above = line
    raise TracerError("has no columns x, y and z, nor rows of numbers; check that it is a table of points")


def _is_filled(line: str) -> bool:
    return bool(line.strip(' \t,;"')) and not _COMMENT.match(line)


def _count_numbers(words: list[str]) -> int:
    return sum(is_number(_DECIMAL_COMMA.sub(".", word, 1)) for word in words)
