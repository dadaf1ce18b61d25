"""A model as a description and named arrays, and back. docs/model-file.md gives the format.

A checksum shows accidents, not intent, and kernels do not check bounds. So loading checks every
shape and index itself.
"""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from typing import Any, NamedTuple, get_args

import numpy as np

from sortal.base import container, limits
from sortal.base.arrays import Array
from sortal.base.errors import ModelFileError
from sortal.base.files import StrPath
from sortal.base.options import flag, number, one_of, whole_number
from sortal.classifier.model import Model, Summary
from sortal.corpus.labels import Form
from sortal.decide.decider import Decider
from sortal.decide.exclusive import SIGNS, ExclusiveCalibration
from sortal.decide.independent import COEFFICIENTS, IndependentCalibration
from sortal.index.index import Block, Index
from sortal.index.language import stemmer_name
from sortal.index.spans import PADDING, Spans
from sortal.index.terms import Terms, Tokenizer
from sortal.index.vocabulary import Vocabulary
from sortal.index.weighting import IDF, TF, Weigher, Weighting
from sortal.learners.linear import LinearModel, spare_rows
from sortal.measures.report import Report

_STATISTICS = "statistics."


class FileSize(NamedTuple):
    total: int
    terms: int  # the part that shrinks with the vocabulary


def save_model(model: Model, path: StrPath) -> None:
    container.write(path, _contents(model))


def file_size(model: Model) -> FileSize:
    contents = _contents(model)
    fixed = ("bias", "calibration", "thresholds")
    terms = sum(array.nbytes for name, array in contents.sections.items() if name not in fixed)
    return FileSize(len(container.serialised(contents)), terms)


def _contents(model: Model) -> container.Contents:
    sections: dict[str, Array] = {}
    orders, first_column = [], 0
    for block in model.index.blocks:
        # In the order first met, the word pairs would spell out the training texts.
        by_hash = np.argsort(block.vocabulary.hashes)
        order = by_hash[np.argsort(-block.weigher.frequencies[by_hash], kind="stable")]
        spellings = block.vocabulary.spellings.take(order).packed()
        sections[f"{block.name}.spellings"] = spellings.text[:-PADDING]
        sections[f"{block.name}.lengths"] = _narrow(spellings.lengths)
        sections[f"{block.name}.frequencies"] = _narrow(block.weigher.frequencies[order])
        orders.append(first_column + order)
        first_column += len(order)
    scorer = model.scorer.take(np.concatenate(orders))
    arrays = {name: getattr(scorer, name) for name in ("weights", "bias", "rows", "scales")}
    decider, calibration = model.decider, model.decider.calibration
    arrays["thresholds"] = decider.thresholds
    if isinstance(calibration, IndependentCalibration):
        arrays["calibration"] = calibration.coefficients
    else:
        arrays["calibration"] = np.append(calibration.sharpness, calibration.correction)
    sections |= {name: _halved(array) for name, array in arrays.items() if array is not None}
    sections |= {_STATISTICS + name: array for name, array in scorer.statistics.items()}
    summary = model.summary
    description = {
        "labels": model.labels,
        "form": model.form,
        "fields": model.index.fields,
        "blocks": list(map(_describe, model.index.blocks)),
        "mirrored": scorer.mirrored,
        "count": decider.count,
        "cut": decider.cut,
        "summary": vars(summary)
        | {
            "options": storable(summary.options),
            "settings": storable(summary.settings),
            "estimate": summary.estimate and asdict(summary.estimate),
        },
    }
    return container.Contents(description, sections)


def storable(options: dict[str, Any]) -> dict[str, Any]:
    """Options as JSON values. The thread count changes nothing in a model, so it is left out."""

    def plain(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, Mapping):  # as pairs, since JSON's keys are all strings
            return [[plain(key), plain(item)] for key, item in value.items()]
        if isinstance(value, str) or not isinstance(value, Iterable):
            return "custom" if callable(value) else value
        return list(map(plain, sorted(value) if isinstance(value, set | frozenset) else value))

    return {name: plain(value) for name, value in options.items() if name != "threads"}


def _narrow(counts: Array) -> Array:
    return counts.astype(np.min_scalar_type(counts.max(initial=0)))


def _halved(array: Array) -> Array:
    """Float32 values in 16 bits, where that loses nothing."""
    if array.dtype != np.float32 or not all(
        abs(part).max(initial=0) < 2**16 - 16 and np.array_equal(part.astype(np.float16), part)
        for part in (array[:100], array)
    ):
        return array
    return array.astype(np.float16)


def _describe(block: Block) -> dict[str, Any]:
    terms, weigher = block.terms, block.weigher
    return {
        "name": block.name,
        "terms": storable(vars(terms)),
        "weighting": asdict(weigher.weighting),
        "documents": weigher.documents,
        "mean_length": weigher.mean_length,
    }


def load_model(path: StrPath, tokenizer: Tokenizer | None) -> Model:
    description, sections = container.read(path)
    try:
        model = _model(description, sections, tokenizer)
        custom = any(block["terms"]["tokenizer"] for block in description["blocks"])
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise container.damaged(path, f"its contents disagree ({error!s:.120})") from error
    if custom and not tokenizer:
        raise ModelFileError(
            f"{path} was trained with a custom tokenizer. Open it in Python with the same one: "
            "sortal.load(path, tokenizer=...)."
        )
    if tokenizer and not custom:
        raise ModelFileError(f"{path} was trained without a custom tokenizer. Leave it out.")
    return model


def _model(
    stored: dict[str, Any], sections: dict[str, Array], tokenizer: Tokenizer | None
) -> Model:
    labels, fields, form = list(stored["labels"]), tuple(stored["fields"]), stored["form"]
    one_of("form", form, get_args(Form))
    _require(all(isinstance(label, str | int | float) for label in labels), "labels")
    _require(len(set(labels)) == len(labels) > (form == "single"), "labels")
    _require(bool(fields) and all(isinstance(field, str) for field in fields), "fields")
    index = Index(fields, tuple(_block(block, sections, tokenizer) for block in stored["blocks"]))
    _require(index.width > 0, "terms")
    scorer = _scorer(flag("mirrored", stored["mirrored"]), sections, index.width, len(labels))
    summary = Summary(**stored["summary"])
    _require(len(summary.label_counts) == len(labels), "label counts")
    estimate = stored["summary"]["estimate"]
    summary = replace(
        summary, options=dict(summary.options), estimate=estimate and Report(**estimate)
    )
    return Model(index, scorer, _decider(stored, sections), labels, form, summary)


def _block(
    stored: dict[str, Any], sections: dict[str, Array], tokenizer: Tokenizer | None
) -> Block:
    name, rules, weights = stored["name"], stored["terms"], stored["weighting"]
    lowest = whole_number("ngrams", rules["orders"][0], 1, limits.NGRAM_ORDER)
    terms = Terms(
        orders=(lowest, whole_number("ngrams", rules["orders"][1], lowest, limits.NGRAM_ORDER)),
        stop_words=frozenset(rules["stop_words"]),
        stem=rules["stem"] and stemmer_name(rules["stem"]),
        tokenizer=tokenizer if rules["tokenizer"] else None,
        **{
            key: flag(key, rules[key])
            for key in ("characters", "lowercase", "punctuation", "edges")
        },
    )
    weighting = Weighting(
        one_of("tf", weights["tf"], TF),
        one_of("idf", weights["idf"], IDF),
        flag("normalize", weights["normalize"]),
        whole_number("min_df", weights["min_df"], 1),
        number("scale", weights["scale"], 0, 1e6),
    )
    documents = whole_number("documents", stored["documents"], 1, 2**31 - 1)
    text = _section(sections, f"{name}.spellings", "uint8", None)
    lengths = _indices(sections, f"{name}.lengths", None, 0, len(text))
    _require(lengths.sum() == len(text), f"{name}.lengths")
    frequencies = _indices(
        sections, f"{name}.frequencies", len(lengths), weighting.min_df, documents
    )
    vocabulary = Vocabulary(Spans.end_to_end(np.pad(text, (0, PADDING)), lengths))
    _require(len(vocabulary) == len(lengths), f"{name}.spellings")
    mean_length = number("mean_length", stored["mean_length"], 0, 1e12)
    return Block(name, terms, vocabulary, Weigher(weighting, frequencies, documents, mean_length))


def _decider(stored: dict[str, Any], sections: dict[str, Array]) -> Decider:
    labels = len(stored["labels"])
    count = whole_number("count", stored["count"], 1, labels)
    cut = None if stored["cut"] is None else number("cut", stored["cut"], 0, 1)
    if stored["form"] == "single":
        figures = _section(sections, "calibration", "float64", 1 + SIGNS)
        return Decider(ExclusiveCalibration(float(figures[0]), figures[1:]), cut=cut)
    calibration = IndependentCalibration(
        _section(sections, "calibration", "float64", labels, COEFFICIENTS)
    )
    thresholds = (
        _section(sections, "thresholds", "float64", labels) if "thresholds" in sections else None
    )
    return Decider(calibration, thresholds, count, cut)


def _scorer(mirrored: bool, sections: dict[str, Array], terms: int, labels: int) -> LinearModel:
    _require(labels == 2 or not mirrored, "mirrored")
    columns = labels - mirrored
    weights = _section(sections, "weights", "int8 float32 float64", None, columns)
    height = len(weights) - spare_rows(columns)
    rows = scales = None
    if "rows" in sections:
        rows = _indices(sections, "rows", terms, 0, height - 1)
    else:
        _require(height == terms, "weights")
    if "scales" in sections:
        scales = _section(sections, "scales", "float32", terms)
    statistics = {
        name.removeprefix(_STATISTICS): array
        for name, array in sections.items()
        if name.startswith(_STATISTICS)
    }
    bias = _section(sections, "bias", "float64", columns)
    return LinearModel(weights, bias, mirrored, rows, scales, statistics)


def _section(sections: dict[str, Array], name: str, types: str, *shape: int | None) -> Array:
    """A section of one of `types` and of this shape, in which None is any size."""
    array = sections[name]
    array = array.astype(np.float32) if array.dtype == np.float16 else array
    _require(array.dtype.name in types.split() and array.ndim == len(shape), name)
    _require(all(want in (None, size) for want, size in zip(shape, array.shape, strict=True)), name)
    _require(array.dtype.kind != "f" or bool(np.isfinite(array).all()), name)
    return array


def _indices(
    sections: dict[str, Array], name: str, size: int | None, lowest: int, highest: int
) -> Array:
    array = _section(sections, name, "uint8 uint16 uint32 int32", size)
    highest = min(highest, 2**31 - 1)
    _require(not len(array) or lowest <= array.min() <= array.max() <= highest, name)
    return array.astype(np.int32, copy=False)


def _require(condition: bool, subject: str) -> None:
    if not condition:
        raise ValueError(subject)
