"""`sortal policy` and `sortal relabel`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Context, Option

from sortal.base.errors import OptionError
from sortal.base.wording import percent, plural, printable
from sortal.cli import options, parsing, reports
from sortal.cli.terminal import print_json

if TYPE_CHECKING:
    from sortal.classifier.classifier import Classifier

_EDITABLE = (
    *("min_confidence", "precision", "label_thresholds", "label_precision"),
    *("fallback", "never", "implies", "rules"),
)


@options.shared
def deciding(
    precision: Annotated[
        float | None,
        Option(metavar="P", help="Be unsure often enough that this share of answers is right."),
    ] = None,
    min_confidence: options.MinConfidence = None,
    label_thresholds: Annotated[
        list[str] | None, Option(metavar="LABEL=P", help="Assign a label from this probability up.")
    ] = None,
    label_precision: Annotated[
        list[str] | None,
        Option(metavar="LABEL=P", help="Assign a label only where it is this precise."),
    ] = None,
    fallback: Annotated[
        str | None, Option(metavar="LABEL", help="Where documents go that get no label.")
    ] = None,
    never: Annotated[
        list[str] | None, Option(metavar="LABEL", help="Never assign this label.")
    ] = None,
    implies: Annotated[
        list[str] | None, Option(metavar="A=B", help="Multi-label: give B wherever A is given.")
    ] = None,
    rules: Annotated[Path | None, Option(metavar="FILE", help="Rules that you wrote.")] = None,
) -> None: ...


@options.reading
@options.changing
@deciding
def policy(
    context: Context,
    model: options.ModelPath,
    validation: Annotated[
        Path | None, Option(metavar="FILE", help="Meet a precision on this labelled data.")
    ] = None,
    clear: Annotated[
        list[str] | None,
        Option(metavar="OPTION", help="Drop an option's values, or all but the rules."),
    ] = None,
) -> None:
    """Show or change a model's decisions, without training again.

    \b
    Example:
      sortal policy tickets.sortal --label-precision billing=0.95 --fallback triage
    """
    from sortal.base.options import one_of
    from sortal.classifier.classifier import Classifier

    given = {k: v for k, v in parsing.given_to(Classifier(), context).items() if k in _EDITABLE}
    names = [
        one_of("--clear", n.lstrip("-").replace("-", "_"), [*_EDITABLE, "all"]) for n in clear or ()
    ]
    if not (given or names or validation or context.params["output"]):
        _show(options.load_model(model, context), None, context)
        return
    with options.changed_model(model, context, validation, context.params["rules"]) as classifier:
        changes = dict.fromkeys(
            [*_EDITABLE[:-1]] * ("all" in names) + [n for n in names if n != "all"]
        )
        before = classifier.get_params() | changes
        changes |= {name: _added(classifier, before[name], value) for name, value in given.items()}
        recent = validation and options.read_labelled(validation, context, like=classifier)
        classifier.set_policy((recent.fields, recent.label_series) if recent else None, **changes)
    _show(classifier, context.params["output"] or model, context)


def _added(classifier: "Classifier", before: Any, value: Any) -> Any:
    """What is given for some labels leaves the others as they were."""
    if isinstance(value, dict):
        again = set(classifier.model.routing.places(value).tolist())
        kept = {
            k: v
            for k, v in (before or {}).items()
            if classifier.model.routing.places([k])[0] not in again or isinstance(v, list)
        }
        return kept | {
            k: [*kept.get(k, []), *v] if isinstance(v, list) else v for k, v in value.items()
        }
    return [*(before or []), *value] if isinstance(value, list | tuple) else value


@options.changing
def relabel(
    context: Context,
    model: options.ModelPath,
    label_map: options.LabelMapPath = None,
    rename: options.Rename = None,
    ignore: options.Ignore = None,
    encoding: options.Encoding = None,
) -> None:
    """Rename, merge or ignore labels, without training again.

    \b
    Example:
      sortal relabel tickets.sortal --rename cards=payments --rename fees=payments
    """
    if not (changes := parsing.label_map(context)):
        raise OptionError("Give --label-map FILE, --rename OLD=NEW or --ignore LABEL.")
    with options.changed_model(model, context, label_map) as classifier:
        classifier.relabel(changes)
    _show(classifier, context.params["output"] or model, context)


def _show(classifier: "Classifier", saved: Path | None, context: Context) -> None:
    model = classifier.model
    if context.params["json"]:
        print_json(reports.describe(model) | {"model": str(saved or context.params["model"])})
        return
    print(*map(printable, reports.policy_lines(model) or ["The model has no policy."]), sep="\n")
    if (cut := model.decider.cut) and model.record:
        share, right = map(percent, model.record.passing(cut))
        print(f"Of the held-out answers {share} reach that, and of those {right} are right.")
    if saved:
        labels = plural(len(model.routing.labels), "label")
        print(printable(f"Saved {saved}: model {model.id}, {labels}."))
