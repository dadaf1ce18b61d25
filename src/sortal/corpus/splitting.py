"""Whether a label cell such as `a|b` or `['a', 'b']` holds one label or several."""

import ast
import json
import re
from collections import Counter
from collections.abc import Collection, Iterable
from typing import Literal

from sortal.base.errors import InputError
from sortal.corpus.names import fold
from sortal.corpus.table import listed

SEPARATORS = ("|", ";", ",", "\n")

_QUOTED = r"""(?:"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')"""
_ITEM = re.compile(rf"{_QUOTED}|-?\d[\d.]*+")
# NumPy prints arrays without commas. `(1)` is more likely a label than a tuple.
_LIST = re.compile(rf"\[\s*(?:(?:{_ITEM.pattern})[\s,]*+)*+\]|[({{](?:{_QUOTED}[\s,]*+)++[)}}]")


def parse_lists(cells: Collection[str]) -> dict[str, list[str]]:
    """The items of those cells that are written as lists."""
    filled = {cell: cell.strip() for cell in cells if cell.strip()}
    lists = {
        cell: [_unquoted(item) for item in _ITEM.findall(text)]
        for cell, text in filled.items()
        if _LIST.fullmatch(text)
    }
    # `[red]` is a label, except in a column of nothing but the likes of `[red, blue]`.
    bracketed = all(text[0] + text[-1] == "[]" for text in filled.values())
    if bracketed and any("," in text for text in filled.values()):
        return {cell: text[1:-1].split(",") for cell, text in filled.items()} | lists
    return lists


def _unquoted(item: str) -> str:
    if item[0] not in "'\"":
        return item
    try:
        # Only JSON joins the surrogate pairs that it writes for emoji.
        text: str = json.loads(item) if item[0] == '"' else ast.literal_eval(item)
        return text.encode().decode()
    except (ValueError, SyntaxError):
        return item[1:-1]


def split_like(cell: str, known: Collection[str]) -> list[str]:
    """Split a cell in the way that gives most of a multi-label model's (folded) labels."""
    if fold(cell) in known:
        return [cell]

    def merit(parts: list[str]) -> tuple[int, bool]:
        # Labels that the model never saw split too, except at a comma, which names often hold.
        unambiguous = len(parts) > 1 and ",".join(parts) != cell
        return sum(fold(part) in known for part in parts), unambiguous

    return max([[cell], *(cell.split(separator) for separator in SEPARATORS)], key=merit)


def find_separators(cells: Iterable[str], where: str) -> list[str]:
    """The separators between labels in these distinct cells: none, if each is a single label."""
    pieces = set(cells)
    found = []
    for separator in SEPARATORS:
        if not any(separator in piece.strip() for piece in pieces):
            continue
        verdict = _judge(pieces, separator)
        if verdict == "split":
            found.append(separator)
            pieces = {part for piece in pieces for part in piece.split(separator)}
        elif verdict == "doubt" and not found:
            example = min(piece for piece in pieces if separator in piece.strip())
            raise InputError(
                f"In {where}, {listed([example])} could be one label or several. Give "
                f"--label-separator {separator!r} to split such cells, or --single-label."
            )
    return found


def _judge(cells: set[str], separator: str) -> Literal["split", "whole", "doubt"]:
    groups = {tuple(filter(None, map(fold, cell.split(separator)))) for cell in cells}
    alone = {group[0] for group in groups if len(group) == 1}
    combinations = [group for group in groups if len(group) > 1]
    uses = Counter(part for group in groups for part in set(group))
    recurs = [[uses[part] > 1 for part in group] for group in combinations]
    recombined = sum(map(all, recurs))
    mostly_recur = sum(map(sum, recurs)) >= 0.75 * sum(map(len, recurs))
    with_lone_part = sum(not alone.isdisjoint(group) for group in combinations)
    # The levels of a path such as `Cards|Lost` recur too, but each stays in its place.
    places = {(part, place) for group in combinations for place, part in enumerate(group)}
    parts_move = len(places) > len({part for part, _ in places})
    if recombined >= 2 and mostly_recur and (with_lone_part or parts_move):
        return "split"
    if recombined or parts_move or with_lone_part >= (2 if separator == "," else 1):
        return "doubt"
    return "whole"
