"""Checks of option values, and scikit-learn's protocol for objects made of options."""

import inspect
import re
from collections.abc import Collection, Mapping
from functools import cache
from numbers import Integral, Real
from typing import Any, Self, cast

import numpy as np

from sortal.base import limits
from sortal.base.errors import OptionError


class Estimator:
    """Keeps each constructor argument unchanged under its name; `fit` is what checks them."""

    @classmethod
    @cache
    def _parameters(cls) -> Mapping[str, inspect.Parameter]:
        return inspect.signature(cls).parameters

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._parameters()}

    def set_params(self, **options: Any) -> Self:
        known = self.get_params()
        if unknown := options.keys() - known.keys():
            raise OptionError(f"No option is called {min(unknown)}. They are: {', '.join(known)}.")
        vars(self).update(options)
        return self

    def __repr__(self) -> str:
        changed = (
            f"{name}={getattr(self, name)!r}"
            for name, parameter in self._parameters().items()
            if repr(getattr(self, name)) != repr(parameter.default)
        )
        return f"{type(self).__name__}({', '.join(changed)})"


def one_of(name: str, value: Any, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise OptionError(f"{name} cannot be {value!r}. Choose from: {', '.join(choices)}.")
    return value


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise OptionError(f"{name} must be True or False, not {value!r}.")
    return bool(value)


def whole_number(name: str, value: Any, lowest: int, highest: int | None = None) -> int:
    if isinstance(value, Integral) and lowest <= int(value) <= (highest or 2**63 - 1):
        return int(value)
    span = f"from {lowest} to {highest:,}" if highest else f"of {lowest} or more"
    raise OptionError(f"{name} must be a whole number {span}, not {value!r}.")


def number(name: str, value: Any, lowest: float, highest: float) -> float:
    if isinstance(value, Real) and lowest <= cast(float, value) <= highest:
        return float(value)
    raise OptionError(f"{name} must be a number from {lowest:g} to {highest:g}, not {value!r}.")


def byte_size(name: str, value: Any) -> int:
    """A number of bytes, or text such as "2MB"."""
    if not (match := re.fullmatch(r"(\d+\.?\d*) ?(?:([kmgt])(i?))?b?", str(value).strip().lower())):
        raise OptionError(f"{name} must be a size such as 2MB or 500kB, not {value!r}.")
    return int(float(match[1]) * (1024 if match[3] else 1000) ** " kmgt".index(match[2] or " "))


def thread_option(value: Any) -> int | None:
    """None, or -1 as in scikit-learn, means every core."""
    return None if value in (None, -1) else whole_number("threads", value, 1, limits.THREADS)
