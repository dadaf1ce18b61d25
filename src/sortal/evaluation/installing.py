"""A new model put in an old one's file, with a copy to roll back to."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from sortal.base.files import StrPath, atomic_write, locked
from sortal.classifier.classifier import Classifier, load
from sortal.evaluation.promotion import Promotion, compare_models

_ID_WITHIN = 256  # bytes from the start of a model file


def promote(
    new: Classifier | StrPath,
    old: StrPath,
    texts: Any,
    labels: Any,
    *,
    force: bool = False,
    **options: Any,
) -> Promotion:
    """Put `new` in place of the file `old`, unless `compare_models` finds a regression."""
    new = new if isinstance(new, Classifier) else load(new)
    with locked(old):
        found = compare_models(new, load(old, tokenizer=new.tokenizer), texts, labels, **options)
        return installed(found, new, old, force)


def installed(found: Promotion, new: Classifier, old: StrPath, force: bool) -> Promotion:
    if (found.regressions and not force) or found.new["model_id"] == found.old["model_id"]:
        return found
    return replace(found, promoted=True, previous=str(install(new, old)))


def install(new: Classifier, old: StrPath) -> Path:
    """The caller holds the lock. Gives the copy of the old model."""
    previous = Path(old).with_name(f"{Path(old).stem}.previous{Path(old).suffix}")
    before = Path(old).read_bytes()
    if new.model_id.encode() not in before[:_ID_WITHIN]:  # a job run twice must not lose the copy
        with atomic_write(previous, like=old) as file:
            file.write(before)
    new.save(old)
    return previous
