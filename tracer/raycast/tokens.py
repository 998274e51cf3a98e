"""Cutting a level's text into numbers, texts and words."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_BEFORE_COLOR = r"(?=\s+colou?r\b)"
_TOKEN = re.compile(
    rf"""
      (?P<comment> \#(?![0-9a-f]{{6}}{_BEFORE_COLOR}|[0-9a-f]{{3}}{_BEFORE_COLOR}).* )
    | (?P<text> "[^"]*" | '[^']*' | “[^”]*” )
    | (?P<number> [-+−]? (?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+) (?:e[-+]?[0-9]+)? (?![^\s\#]) )
    | (?P<name> \#[0-9a-f]{{6}} | (?!["'“]) [^\s\#]++ (?=\s+(?:colou?r|texture)\b) )
    | (?P<word> \#?[^\s\#]+ )
    """,
    re.VERBOSE | re.IGNORECASE,
)


class Token(NamedTuple):
    line: int
    spelling: str
    value: float | str | None  # None for a word
    may_be_text: bool  # A word just before `color` or `texture` needs no quotes.


def tokens(text: str) -> Iterator[Token]:
    for line, content in enumerate(re.split(r"\r\n?|\n", text), start=1):
        for match in _TOKEN.finditer(content):
            kind, spelling = match.lastgroup, match.group()
            if kind == "number":
                yield Token(line, spelling, float(spelling.replace("−", "-")), False)
            elif kind != "comment":
                yield Token(line, spelling, spelling[1:-1] if kind == "text" else None, kind == "name")
