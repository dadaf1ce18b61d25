"""What `compare` and `curve` share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from typer import Context, Option

from sortal.base.errors import naming
from sortal.cli import learning, options, outputs, parsing
from sortal.cli.terminal import note

if TYPE_CHECKING:
    from collections.abc import Callable

    from sortal.evaluation.compare import Comparison
    from sortal.evaluation.curve import Curve

Outcome = TypeVar("Outcome", bound="Comparison | Curve")


@options.shared
def splitting(
    folds: Annotated[
        int | None, Option(metavar="K", help="Cross-validate in K folds.  [default: 10]")
    ] = None,
    holdout: Annotated[
        float | None, Option(metavar="SHARE", help="Test on this share instead, such as 0.2.")
    ] = None,
    repeats: Annotated[int, Option(metavar="N", help="Split N times, differently.")] = 1,
    test: Annotated[Path | None, Option(metavar="FILE", help="Test on this data instead.")] = None,
    group: options.Group = None,
    report: options.ReportPath = None,
    json: options.Json = False,
    row_weight: learning.RowWeight = None,
) -> None: ...


def experiment(
    function: "Callable[..., Outcome]", context: Context, data: Path, title: str, **own: Any
) -> Outcome:
    """Call `function` as the command's options say, and write its report."""
    from sortal.classifier.classifier import Classifier

    given = context.params
    report, test_path = (given[name] and Path(given[name]) for name in ("report", "test"))
    outputs.check_report(report, data, test_path)
    shared = parsing.given_to(Classifier(), context)
    like = options.schema_for(label_map=shared.get("label_map"))
    corpus = options.read_labelled(
        data, context, like=like, group=given["group"], row_weight=given["row_weight"]
    )
    test = test_path and options.read_labelled(test_path, context, like=corpus)
    with naming(data):
        result = function(
            corpus.fields,
            corpus.label_series,
            test=(test.fields, test.label_series, test.id_series) if test else None,
            groups=corpus.groups,
            ids=corpus.id_series,
            sample_weight=corpus.weights,
            **{name: given[name] for name in ("folds", "holdout", "repeats")} | shared | own,
        )
    if report:
        result.save_report(report, f"{title} {data.resolve().name}")
        note(f"Wrote {report}.")
    return result
