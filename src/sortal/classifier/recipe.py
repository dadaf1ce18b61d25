"""A classifier's options, checked and turned into the features and the learner that they name."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any

from sortal.base.errors import OptionError
from sortal.base.options import flag, one_of, thread_option, whole_number
from sortal.index.index import BlockRecipe
from sortal.index.options import DEFAULTS, block_recipes
from sortal.learners.learner import Learner
from sortal.learners.registry import METHODS, learner_class

_GENERAL = ("method", "tune", "seed", "threads")


@dataclass(frozen=True)
class Recipe:
    method: str
    learner: Learner
    indexing: dict[str, Any]
    blocks: tuple[BlockRecipe, ...]

    @property
    def settings(self) -> dict[str, Any]:
        """The options that train this very model, less the indexing ones at their defaults."""
        indexing = {name: value for name, value in self.indexing.items() if value != DEFAULTS[name]}
        return {"method": self.method} | indexing | asdict(self.learner)


def check_options(options: Mapping[str, Any]) -> None:
    one_of("method", options["method"], ["auto", *METHODS])
    flag("tune", options["tune"])
    whole_number("seed", options["seed"], 0, 2**32 - 1)
    thread_option(options["threads"])
    recipe_for(options)


def recipe_for(options: Mapping[str, Any]) -> Recipe:
    """What `options` say, with the method's textbook value for each that is None."""
    method = "svm" if options["method"] == "auto" else options["method"]
    kind = learner_class(method)
    given = {
        name: value for name, value in options.items() if value is not None and name not in _GENERAL
    }
    indexing = {name: given.pop(name) for name in DEFAULTS if name in given}
    if unused := given.keys() - {field.name for field in fields(kind)}:
        raise OptionError(f"The method {method} has no use for {min(unused)}. Leave it out.")
    for name, value in kind.indexing.items():
        if indexing.setdefault(name, value) != value and kind.indexing_is_fixed:
            raise OptionError(f"The method {method} works only with {name}={value!r}.")
    return Recipe(method, kind(**given), indexing, block_recipes(indexing))
