"""From options as they are typed to the values that Python takes."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from typer import Context

from sortal.base.errors import OptionError
from sortal.cli.options import BARE, encoding_of, read_rules

if TYPE_CHECKING:
    from sortal.base.options import Estimator

_LABEL_MAP = ("label_map", "rename", "ignore")


def given_to(estimator: "Estimator", context: Context) -> dict[str, Any]:
    """Those of an estimator's options that the command line set."""
    given: dict[str, Any] = {name: context.params.get(name) for name in estimator.get_params()}
    given = {
        name: _parsed(name, value) for name, value in given.items() if value not in (None, (), [])
    }
    if "rules" in given:
        given["rules"] = read_rules(Path(given["rules"]), context)
    if any(context.params.get(name) for name in _LABEL_MAP):
        given["label_map"] = label_map(context)
    return given


def label_map(context: Context) -> dict[Any, Any]:
    """That of the file, with --rename and --ignore on top."""
    from sortal.corpus.label_map_file import new_name, read_label_map

    file, renamed, ignored = (context.params[name] for name in _LABEL_MAP)
    read = read_label_map(Path(file), encoding_of(Path(file), context)) if file else {}
    read |= {old: new_name(new) for old, new in _label_pairs("--rename", renamed or ())}
    return read | dict.fromkeys(ignored or ())


def _label_pairs(option: str, values: Iterable[str]) -> list[tuple[str, str]]:
    pairs = [(left.strip(), right.strip()) for left, _, right in (v.partition("=") for v in values)]
    if not all(map(all, pairs)):
        raise OptionError(f"{option} takes two labels with = between them, such as wheat=grain.")
    return pairs


def _parsed(name: str, value: Any) -> Any:
    if name == "embed":
        return value == BARE or value
    if name == "mask":
        return [pattern for pattern in value if pattern != BARE] or True
    if name == "implies":
        pairs = _label_pairs("--implies", value)
        return {label: [b for a, b in pairs if a == label] for label, _ in pairs}
    if name in ("label_thresholds", "label_precision"):
        return _weights(name, ",".join(value))
    if name.endswith("_weight"):
        return "balanced" if list(value) == ["balanced"] else _weights(name, ",".join(value))
    return _orders(name, value) if name.endswith("ngrams") else value


def _weights(name: str, value: str) -> dict[str, float]:
    pair = r"\s*(.+?)\s*=\s*(\d+\.?\d*|\.\d+)\s*(?:,|$)"
    if re.sub(pair, "", value):
        examples = {
            "class_weight": "balanced or such as spam=1,ham=5",
            "field_weight": "such as title=3",
        }
        example = examples.get(name, "such as billing=0.9")
        raise OptionError(f"{name} must be {example}, not {value!r}.")
    return {key: float(weight) for key, weight in re.findall(pair, value)}


def _orders(name: str, value: Any) -> int | tuple[int, int]:
    match value.replace(",", "-").split("-"):
        case [highest] if highest.isdecimal():
            return int(highest)
        case [lowest, highest] if lowest.isdecimal() and highest.isdecimal():
            return int(lowest), int(highest)
    option = f"--{name.replace('_', '-')}"
    raise OptionError(f"{option} must be a number or a range such as 2-5, not {value!r}.")
