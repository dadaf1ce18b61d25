"""A model as a description and named arrays, and back. docs/model-file.md gives the format."""

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from typing import Any, NamedTuple, get_args

import numpy as np

from sortal.base import container
from sortal.base.errors import ModelFileError
from sortal.base.files import StrPath
from sortal.base.options import number, one_of, whole_number
from sortal.base.sections import Sections, as_annotated, prefixed, require, rows_as_sections
from sortal.classifier.meaning import Meaning
from sortal.classifier.model import RESOURCES, RULES_ALONE, Model, Summary
from sortal.classifier.record import Record
from sortal.classifier.routing import checked_policy
from sortal.corpus.label_map import checked_label_map
from sortal.corpus.labels import Form, plain_label
from sortal.decide.decider import Decider
from sortal.decide.exclusive import SIGNS, ExclusiveCalibration
from sortal.decide.independent import COEFFICIENTS, IndependentCalibration
from sortal.index.encoder import GRAPHS, MOST_TOKENS, POOLINGS, Encoder
from sortal.index.index import Index
from sortal.index.stored import block_description, block_sections, restored_block
from sortal.index.terms import Tokenizer, weights_of
from sortal.learners.linear import LinearModel, spare_rows
from sortal.learners.registry import METHODS, SCORERS, scorer_class

_ID_DIGITS = 12
_MAPPINGS = ("label_map", "label_thresholds", "label_precision", "implies", "recipe")


class FileSize(NamedTuple):
    total: int
    terms: int  # the part that shrinks with the vocabulary


def save_model(model: Model, path: StrPath, like: StrPath | None = None) -> None:
    model.known_as(container.write(path, _contents(model), like)[:_ID_DIGITS])


def identity(model: Model) -> str:
    return container.checksum(container.serialised(_contents(model)))[:_ID_DIGITS]


def file_size(model: Model) -> FileSize:
    contents = _contents(model)
    fixed = ("scorer.bias", "calibration", "thresholds", "embedding.weights", "embedding.bias")
    sections = contents.sections.items()
    terms = sum(a.nbytes for name, a in sections if not name.startswith((*fixed, "record.")))
    return FileSize(len(container.serialised(contents)), terms)


def _contents(model: Model) -> container.Contents:
    orders, columns = model.index.fixed_order()
    settings, own = model.scorer.take(columns).stored()
    sections = prefixed("scorer", own)
    for block, order in zip(model.index.blocks, orders, strict=True):
        sections |= block_sections(block, order)
    decider, calibration = model.decider, model.decider.calibration
    if decider.thresholds is not None:
        sections["thresholds"] = decider.thresholds
    if isinstance(calibration, IndependentCalibration):
        sections["calibration"] = calibration.coefficients
    else:
        sections["calibration"] = np.append(calibration.sharpness, calibration.correction)
    if model.tallies is not None:
        sections |= rows_as_sections("tallies", model.tallies.take(columns), counts=True)
    if model.receipts is not None:
        sections["receipts"] = model.receipts
    if model.roll is not None:
        sections["roll"] = model.roll
    if record := model.record:
        sections |= prefixed("record", record.stored())
    if meaning := model.meaning:
        sections |= prefixed("embedding", meaning.scorer.stored().sections)
    if model.ids is not None:  # a section, since a header is limited in size
        sections["ids"] = np.frombuffer(json.dumps(model.ids).encode(), np.uint8)
    summary = model.summary
    description = {
        "labels": model.labels,
        "form": model.form,
        "fields": model.index.fields,
        "blocks": list(map(block_description, model.index.blocks)),
        "scorer": {"kind": model.scorer.kind} | settings,
        "encoder": meaning and asdict(meaning.encoder.record),
        "record": record and {"labels": record.labels, "documents": record.documents},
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
    """Options as JSON values. Those about the machine are left out."""

    def plain(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        if isinstance(value, Mapping):  # as pairs, since JSON's keys are all strings
            return [[plain(key), plain(item)] for key, item in value.items()]
        if isinstance(value, str) or not isinstance(value, Iterable):
            return "custom" if callable(value) else value
        return list(map(plain, sorted(value) if isinstance(value, set | frozenset) else value))

    return {name: plain(value) for name, value in options.items() if name not in RESOURCES}


def load_model(
    path: StrPath, tokenizer: Tokenizer | None, embed: bool | str | None, threads: int | None
) -> Model:
    def take_up(opened: container.Opened) -> tuple[Model, bool, Any]:
        description, sections = opened.description, Sections(opened.sections)
        return (
            _model(description, sections, tokenizer).known_as(opened.checksum[:_ID_DIGITS]),
            any(block["terms"]["tokenizer"] for block in description["blocks"]),
            description["encoder"] and _meaning(description, sections),
        )

    model, custom, meaning = container.read(path, take_up, threads=threads)
    if custom and not tokenizer:
        raise ModelFileError(
            f"{path} was trained with a custom tokenizer. Open it in Python with the same one: "
            "sortal.load(path, tokenizer=...)."
        )
    if tokenizer and not custom:
        raise ModelFileError(f"{path} was trained without a custom tokenizer. Leave it out.")
    if not meaning:
        if embed:
            raise ModelFileError(f"{path} was trained without an embedding. Leave --embed out.")
        return model
    encoder = meaning[0].located(embed)
    if encoder.width != meaning[1].terms:
        raise container.MODEL.damaged(path, "its embedding does not fit its encoder")
    return replace(model, meaning=Meaning(encoder, meaning[1])).known_as(model.id)


def _meaning(stored: dict[str, Any], sections: Sections) -> tuple[Encoder, LinearModel]:
    encoder: Encoder = as_annotated(stored["encoder"], Encoder, "encoder")
    one_of("graph", encoder.graph, GRAPHS)
    one_of("pooling", encoder.pooling, POOLINGS)
    whole_number("max_tokens", encoder.max_tokens, 8, MOST_TOKENS)
    own, labels = sections.under("embedding"), len(stored["labels"])
    width = len(own.arrays["weights"]) - spare_rows(labels)
    return encoder, LinearModel.restored({"mirrored": False, "cosine": False}, own, width, labels)


def _model(stored: dict[str, Any], sections: Sections, tokenizer: Tokenizer | None) -> Model:
    labels, fields, form = list(stored["labels"]), tuple(stored["fields"]), stored["form"]
    one_of("form", form, get_args(Form))
    require(all(isinstance(label, str | int | float) for label in labels), "labels")
    require(len({isinstance(label, str) for label in labels}) == 1, "labels")
    require(len(set(labels)) == len(labels) > (form == "single"), "labels")
    require(
        len(set(as_annotated(stored["fields"], list[str], "fields"))) == len(fields) > 0, "fields"
    )
    index = Index(
        fields, tuple(restored_block(block, sections, tokenizer) for block in stored["blocks"])
    )
    summary = _summary(stored["summary"], len(labels))
    require(len(index.blocks) > 0 and (index.width > 0 or not summary.documents), "terms")
    for block in index.blocks:
        weights_of(fields, block.terms.field_weight)
    own = stored["scorer"]
    kind = scorer_class(one_of("scorer", own["kind"], SCORERS))
    scorer = kind.restored(own, sections.under("scorer"), index.width, len(labels))
    ids = json.loads(sections.array("ids", "uint8", None).tobytes()) if "ids" in sections else None
    voters = sections.arrays.get("scorer.weights", ())
    require(ids is None or len(as_annotated(ids, list[Any], "ids")) == len(voters), "ids")
    model = Model(index, scorer, _decider(stored, sections), labels, form, summary, ids)
    if "tallies.lengths" in sections:
        model = replace(
            model, tallies=sections.rows("tallies", index.width, len(labels), counts=True)
        )
    if "receipts" in sections:
        model = replace(model, receipts=sections.array("receipts", "uint64", summary.documents))
    if "roll" in sections:
        model = replace(model, roll=sections.array("roll", "uint64", None))
    if record := stored["record"]:
        model = replace(model, record=Record.restored(record, sections.under("record")))
    require(bool(model.routing.labels), "routing")  # which checks the rules and the policy
    require(bool(model.intake.book) or not model.is_rules_alone, "rules")
    return model


def _summary(stored: dict[str, Any], labels: int) -> Summary:
    summary: Summary = as_annotated(stored, Summary, "summary")
    require(len(summary.label_counts) == labels, "label counts")
    is_learned = one_of("method", summary.settings["method"], [*METHODS, RULES_ALONE]) in METHODS
    require(is_learned <= max(summary.label_counts) <= summary.documents < 2**31, "label counts")
    number("weight_unit", summary.weight_unit, 1e-12, 1e12)
    weights = summary.options["class_weight"]
    require(weights in (None, "balanced") or isinstance(weights, list), "class_weight")
    whole_number("seed", summary.options["seed"], 0, 2**32 - 1)
    number("min_confidence", summary.options.get("min_confidence") or 0, 0, 1)
    require(summary.blend.keys() == {"multinomial-nb", "prior"}, "blend")
    require(not summary.estimate or summary.estimate.is_consistent(), "estimate")
    floors = [[plain_label(label), number("floor", cut, 0, 1)] for label, cut in summary.floors]
    options = _restored(summary.options)
    options |= checked_policy(options)
    if options["label_map"] is not None:
        options["label_map"] = checked_label_map(options["label_map"])
    return replace(summary, options=options, settings=_restored(summary.settings), floors=floors)


def _restored(options: dict[str, Any]) -> dict[str, Any]:
    """With what `storable` made into pairs as mappings again."""
    mappings = {name: dict(options[name]) for name in _MAPPINGS if options.get(name) is not None}
    if "recipe" in mappings:
        mappings["recipe"] = _restored(mappings["recipe"])
    return (
        options
        | mappings
        | {
            name: as_annotated(dict(pairs), dict[Any, float], name)
            for name, pairs in options.items()
            if name.endswith("_weight") and isinstance(pairs, list)
        }
    )


def _decider(stored: dict[str, Any], sections: Sections) -> Decider:
    labels = len(stored["labels"])
    count = whole_number("count", stored["count"], 1, labels)
    cut = None if stored["cut"] is None else number("cut", stored["cut"], 0, 1)
    if stored["form"] == "single":
        figures = sections.array("calibration", "float64", 1 + SIGNS)
        return Decider(ExclusiveCalibration(float(figures[0]), figures[1:]), cut=cut)
    calibration = IndependentCalibration(
        sections.array("calibration", "float64", labels, COEFFICIENTS)
    )
    thresholds = (
        sections.array("thresholds", "float64", labels) if "thresholds" in sections else None
    )
    return Decider(calibration, thresholds, count, cut)
