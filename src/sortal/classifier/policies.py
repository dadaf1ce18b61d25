"""A trained model under other labels, rules or decisions, without training again."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from sortal.base.errors import InputError, OptionError, warn
from sortal.base.options import number
from sortal.base.sparse import DROPPED
from sortal.classifier.intake import book_of, feature_names, rule_text
from sortal.classifier.labelled import Labelled
from sortal.classifier.model import Model
from sortal.classifier.record import Record
from sortal.classifier.routing import POLICY, checked_policy
from sortal.corpus.label_map import LabelMap, checked_label_map, followed_by, renamed
from sortal.corpus.labels import Label, listing, matches_of
from sortal.corpus.names import UNSEEN
from sortal.decide.decider import Decisions

_NO_RECORD = "is set on held-out documents, and this model had none. Give recent labelled data too."
_ASK_FOR_LESS = "Ask for less, or give more data."


def relabelled(model: Model, label_map: Any) -> Model:
    new, known = checked_label_map(label_map), model.routing.labels
    found = zip(new, matches_of(new, [*known, *model.routing.label_map]), strict=True)
    if unknown := [old for old, place in found if place is None]:
        if len(unknown) == len(new):
            raise InputError(
                f"The model has none of the labels {listing(unknown)}, only {listing(known)}."
            )
        warn(f"The model has no label {listing(unknown)}. The map will apply if data has one.")
    changed = with_options(model, under_map(model, new))
    floors = [
        [label, cut]
        for label, cut in _kept(
            model, changed.routing.label_map, dict(model.summary.floors)
        ).items()
    ]
    return replace(changed, summary=replace(changed.summary, floors=floors))


def under_map(model: Model, label_map: LabelMap) -> dict[str, Any]:
    """The model's label map and policy, once it has this map too."""
    known, options = model.routing.labels, model.summary.options
    places = zip(label_map.items(), matches_of(label_map, known), strict=True)
    spelled = {old if at is None else known[at]: new for (old, new), at in places}
    whole = followed_by(model.routing.label_map, _with_known_targets(spelled, known))
    changes: dict[str, Any] = {"label_map": whole or None}
    for name in ("label_thresholds", "label_precision", "implies", "never"):
        before = dict.fromkeys(options[name] or ()) if name == "never" else options[name] or {}
        kept = _kept(model, whole, before)
        if lost := [label for label in before if label not in kept]:
            warn(f"With {listing(lost)} goes what the policy said of it in {name}.")
        changes[name] = (list(kept) if name == "never" else kept) or None
    return changes


def _kept(model: Model, label_map: LabelMap, by_label: dict[Label, Any]) -> dict[Label, Any]:
    """What is said of a label goes with it through a renaming, but does not spread by a merge."""
    labels = model.routing.labels
    news = renamed(labels, label_map)

    def stays(place: int) -> bool:
        new = None if place == DROPPED else news[place]
        return new is not None and (new == labels[place] or news.count(new) == 1)

    places = zip(by_label, model.routing.places(by_label).tolist(), strict=True)
    return {label: by_label[label] for label, place in places if stays(place)}


def _with_known_targets(
    label_map: dict[Label, Label | None], known: list[Label]
) -> dict[Label, Label | None]:
    """A merge goes to the label that the model has, however it was typed."""
    staying = [label for label in known if label not in label_map]
    places = {new: matches_of([new], staying)[0] for new in label_map.values() if new is not None}
    return {
        old: new if new is None or (place := places[new]) is None else staying[place]
        for old, new in label_map.items()
    }


def with_policy(
    model: Model, changes: Mapping[str, Any], data: Labelled | None, threads: int | None
) -> Model:
    """`data` are recent documents, by which to meet `label_precision`."""
    if unknown := changes.keys() - {*POLICY, "min_confidence", "precision", "rules"}:
        raise OptionError(
            f"{min(unknown)} cannot be changed without training. Those that can are "
            f"min_confidence, precision, {', '.join(POLICY)} and rules."
        )
    if changes.get("precision") is not None and changes.get("min_confidence") is not None:
        raise OptionError("Give either precision or min_confidence: each sets the same cut.")
    if changes.keys() & {"min_confidence", "precision"}:
        model = model.with_cut(changes.get("min_confidence"))
    if "rules" in changes:
        model = _with_rules(model, changes["rules"])
    policy = checked_policy(model.summary.options | dict(changes))
    changed = {name: policy[name] for name in POLICY if name in changes}
    model = with_options(model, changed)
    _check_labels(model, changed)
    record = _record_on(model, data, threads) if data else model.record
    if changes.get("precision") is not None:
        model = _at_precision(model, record, number("precision", changes["precision"], 0, 1))
    return with_floors(model, record) if "label_precision" in changes or data else model


def _at_precision(model: Model, record: Record | None, precision: float) -> Model:
    if not record:
        raise OptionError(f"precision {_NO_RECORD}")
    cut, most = record.cut_for(precision)
    if most < precision:
        raise InputError(f"{_shortfall('held-out answers', precision, most)} {_ASK_FOR_LESS}")
    return with_options(model.with_cut(cut), {"precision": precision, "min_confidence": None})


def _shortfall(answers: str, precision: float, most: float) -> str:
    reached = np.floor(most * 1000) / 1000  # down, so that asking for it succeeds
    return f"The {answers} cannot vouch for a precision of {precision:g}, only for {reached:g}."


def with_options(model: Model, changes: Mapping[str, Any]) -> Model:
    if all(model.summary.options[name] == value for name, value in changes.items()):
        return model
    edited = model.summary.edited or changes.keys() != {"fallback"}
    summary = replace(model.summary, options=model.summary.options | dict(changes), edited=edited)
    changed = replace(model, summary=summary)
    assert changed.routing.labels  # which checks the options
    return changed


def _with_rules(model: Model, rules: Any) -> Model:
    before = model.summary.options
    after = before | {"rules": None if rules is None else rule_text(rules)}
    after["rules_as"] = after["rules"] and after["rules_as"]
    if model.is_rules_alone:
        from sortal.classifier.rules_alone import rules_model

        return rules_model(after, model.index.fields)
    if _features(before) != _features(after):
        raise OptionError(
            "The weights of rules are learned, so a change to those rules needs training. "
            "Use: sortal train DATA --like MODEL --rules FILE"
        )
    if after["rules_as"] == "overrides" and (book := book_of(after)):
        book.check_thresholds()
    changed = with_options(model, {name: after[name] for name in ("rules", "rules_as")})
    if fields := [field for field in changed.fields if field not in (*model.fields, *UNSEEN)]:
        warn(f"For these rules, documents need the field {listing([*fields])} from now on.")
    return changed


def _features(options: Mapping[str, Any]) -> dict[str, Any]:
    book = book_of(options)
    rules = zip(feature_names(options), book.rules if book else (), strict=True)
    return {name: rule.condition for name, rule in rules if name}


def _check_labels(model: Model, policy: Mapping[str, Any]) -> None:
    named = [label for name, own in policy.items() if name != "fallback" for label in own or ()]
    for label, place in zip(named, model.routing.places(named), strict=True):
        # One that was ignored after the policy was set is no mistake.
        if place == DROPPED and renamed([label], model.routing.label_map) != [None]:
            raise InputError(
                f"There is no label {label!r}. The labels are {listing(model.routing.labels)}."
            )


def check_policy_labels(model: Model, inherited: bool) -> None:
    """An `inherited` policy may name a label that the new data lacks."""
    try:
        _check_labels(model, {name: model.summary.options[name] for name in POLICY})
    except InputError as error:
        if not inherited:
            raise
        warn(f"Part of the policy has no effect. {error}")


def _record_on(model: Model, data: Labelled, threads: int | None) -> Record:
    uncut = with_options(model.with_cut(None), dict.fromkeys(("label_thresholds", "never")))
    uncut = replace(uncut, summary=replace(uncut.summary, floors=[]))
    labels = uncut.routing.labels
    data = data.mapped(model.routing.label_map)
    truth = data.truth_for(labels, model.decider.multilabel)[0].to_mask()
    pieces = uncut.in_chunks(uncut.decide, data.documents, threads)
    return Record.of(labels, Decisions(*map(np.concatenate, zip(*pieces, strict=True))), truth)


def with_floors(model: Model, record: Record | None, insist: bool = True) -> Model:
    """With the cuts at which the record shows each label to reach its `label_precision`."""
    wanted, floors = model.summary.options["label_precision"] or {}, []
    if wanted and not record:
        raise OptionError(f"label_precision {_NO_RECORD}")
    for (label, precision), place in zip(wanted.items(), model.routing.places(wanted), strict=True):
        assert record
        own = (model.routing.places(record.labels)[record.given] == place) & (place != DROPPED)
        cut, most = record.cut_for(precision, own)
        if most < precision and place != DROPPED:
            fault = _shortfall(f"{own.sum():,} held-out answers of {label!r}", precision, most)
            if insist:
                raise InputError(f"{fault} {_ASK_FOR_LESS}")
            warn(f"{fault} So it is not assigned.")
        floors.append([label, cut])
    return replace(model, summary=replace(model.summary, floors=floors))
