"""What a model, or a corpus already read, expects of another file."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol


class Schema(NamedTuple):
    fields: tuple[str, ...] = ()
    labels: Sequence[object] = ()
    multilabel: bool | None = None
    rule_fields: tuple[str, ...] = ()  # read beside the others, for rules to test
    label_column: str | None = None  # as the training file called them, if that was unusual
    id_column: str | None = None

    @property
    def schema(self) -> "Schema":
        return self


class HasSchema(Protocol):
    @property
    def schema(self) -> Schema: ...
