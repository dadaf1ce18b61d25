"""The options of term reduction, checked."""

from dataclasses import dataclass

from sortal.base import limits
from sortal.base.errors import OptionError
from sortal.base.options import flag, number, one_of, whole_number
from sortal.reduce.filters import FILTERS, SCOPES, SIGNED

_USUAL_SHARE = 0.2


@dataclass(frozen=True)
class Reduction:
    select: str | None = None
    scope: str | None = None
    features_kept: float | None = None
    wrapper_step: float | None = None
    collocations: bool = False
    lsi: int | None = None
    clusters: int | None = None

    def __post_init__(self) -> None:
        values = vars(self)
        values["collocations"] = flag("collocations", self.collocations)
        for name, choices in (("select", [*FILTERS, "wrapper"]), ("scope", SCOPES)):
            if values[name] is not None:
                one_of(name, values[name], choices)
        for name, lowest in (("features_kept", 0), ("wrapper_step", 1e-3)):
            if values[name] is not None:
                values[name] = number(name, values[name], lowest, 1e9)
        for name in ("lsi", "clusters"):
            if values[name] is not None:
                values[name] = whole_number(name, values[name], 2, limits.EXTRACTED_FEATURES)
        if self.lsi and self.clusters:
            raise OptionError("Give either lsi or clusters, not both.")
        if self.wrapper_step and self.select != "wrapper":
            raise OptionError("wrapper_step goes with select='wrapper'.")
        if self.select == "wrapper" and (self.scope or self.features_kept is not None):
            raise OptionError("The wrapper finds its own set, without scope or features_kept.")
        if self.scope and self.select in (None, "document-frequency"):
            raise OptionError(
                "scope needs a filter that looks at the labels. Name one with select."
            )
        if self.select in SIGNED and self.scope in ("sum", "weighted-sum"):
            raise OptionError(f"{self.select} is signed, so its sum cancels out. Use max or local.")
        if self.scope == "local" and self.extracts:
            raise OptionError("Local selection keeps terms, so it cannot go with lsi or clusters.")

    @property
    def extracts(self) -> bool:
        return bool(self.lsi or self.clusters)

    @property
    def filter(self) -> str | None:
        """`features_kept` alone selects by document frequency, and 0 keeps all."""
        if self.select == "wrapper" or self.features_kept == 0:
            return None
        return self.select or ("document-frequency" if self.features_kept else None)

    @property
    def amount(self) -> float:
        return self.features_kept or _USUAL_SHARE

    @property
    def looks_at_labels(self) -> bool:
        return bool(self.clusters) or self.select not in (None, "document-frequency")
