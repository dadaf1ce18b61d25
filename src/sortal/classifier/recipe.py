"""A classifier's options, checked and turned into the features and the learner that they name."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any

from sortal.base.errors import OptionError
from sortal.base.options import byte_size, flag, number, one_of, thread_option, whole_number
from sortal.decide.policy import Policy
from sortal.index.index import BlockRecipe
from sortal.index.options import DEFAULTS, block_recipes
from sortal.learners.blend import Blend
from sortal.learners.registry import METHODS, learner_class

CHARACTER_ORDER = 4  # of the character n-grams that tuning uses

_GENERAL = {"method", "tune", "seed", "threads", "class_weight", "max_size"}
_NOT_IN_A_RECIPE = _GENERAL | {field.name for field in fields(Policy)}


@dataclass(frozen=True)
class Recipe:
    method: str
    indexing: dict[str, Any]
    blocks: tuple[BlockRecipe, ...]
    learner: Blend
    term_bytes: int | None = None  # room for terms and weights in the model file

    @property
    def settings(self) -> dict[str, Any]:
        """The method and its options, less the indexing options that have their plain values."""
        plain = DEFAULTS | dict(self.learner.main.indexing)
        indexing = {name: value for name, value in self.indexing.items() if value != plain[name]}
        return {"method": self.method} | indexing | asdict(self.learner.main)


def check_options(options: Mapping[str, Any], has_validation: bool = False) -> None:
    one_of("method", options["method"], ["auto", *METHODS])
    flag("tune", options["tune"])
    whole_number("seed", options["seed"], 0, 2**32 - 1)
    thread_option(options["threads"])
    if options["max_size"] is not None:
        byte_size("max_size", options["max_size"])
    if isinstance(weights := options["class_weight"], Mapping):
        for label, weight in weights.items():
            number(f"The class_weight of {label!r}", weight, 1e-6, 1e6)
    elif weights is not None:
        one_of("class_weight", weights, ["balanced"])
    if (name := Policy.of(options).needs_held_out()) and not (options["tune"] or has_validation):
        raise OptionError(
            f"{name} is set on held-out documents. Allow tuning, or give validation data."
        )
    recipe_for(method_of(options), given_options(options))


def method_of(options: Mapping[str, Any]) -> str:
    """The learner in play. Tuning can turn nbsvm's scaling down to none, which is the plain SVM."""
    method: str = options["method"]
    return method if method != "auto" else "nbsvm" if options["tune"] else "svm"


def given_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options of indexing and learning that the user set."""
    given = {k: v for k, v in options.items() if v is not None and k not in _NOT_IN_A_RECIPE}
    if options["tune"] and given.get("ngrams") == 0:  # only characters are left to choose
        given.setdefault("char_ngrams", CHARACTER_ORDER)
    return given


def recipe_for(method: str, settings: Mapping[str, Any]) -> Recipe:
    """What `settings` say, with the method's textbook value for each that they leave out."""
    kind = learner_class(method)
    indexing = {name: settings[name] for name in DEFAULTS if name in settings}
    learning = {name: value for name, value in settings.items() if name not in DEFAULTS}
    if unused := learning.keys() - {field.name for field in fields(kind)}:
        raise OptionError(f"The method {method} has no use for {min(unused)}. Leave it out.")
    for name, value in kind.indexing.items():
        if indexing.setdefault(name, value) != value and kind.indexing_is_fixed:
            raise OptionError(f"The method {method} works only with {name}={value!r}.")
    return Recipe(method, indexing, block_recipes(indexing), Blend(kind(**learning)))
