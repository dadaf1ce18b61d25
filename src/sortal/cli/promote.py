"""`sortal promote`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Exit, Option

from sortal.base.errors import InputError, OptionError, naming
from sortal.base.files import locked
from sortal.base.wording import printable
from sortal.cli import options
from sortal.cli.terminal import print_json, print_result

if TYPE_CHECKING:
    from sortal.classifier.classifier import Classifier
    from sortal.evaluation.promotion import Promotion


@options.reading
def promote(
    context: Context,
    new: Annotated[Path, Argument(metavar="NEW", help="The model that may take over.")],
    old: Annotated[Path, Argument(metavar="OLD", help="The model in use.")],
    data: Annotated[
        Path | None, Argument(metavar="DATA", help="Labelled documents that neither has seen.")
    ] = None,
    tolerance: Annotated[
        float, Option(metavar="X", help="A larger drop is a regression, even if not significant.")
    ] = 0.01,
    group: options.Group = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Compare, and change nothing.")] = False,
    force: Annotated[
        bool, Option("--force", help="Replace OLD in any case. DATA may be left out.")
    ] = False,
    json: options.Json = False,
    embed: options.EncoderPlace = None,
    threads: options.Threads = None,
) -> None:
    """Replace a model by a new one, unless that is worse. A regression exits with 1.

    \b
    Examples:
      sortal promote new.sortal tickets.sortal this-week.csv
      sortal promote tickets.previous.sortal tickets.sortal --force
    """
    from sortal.evaluation.installing import install, installed

    if not data and (dry_run or not force):
        raise OptionError("Give DATA to compare the models on, or else --force alone.")
    challenger = options.load_model(new, context)
    options.check_model_exists(old)
    with locked(old):
        if not data:
            previous, found = install(challenger, old), None
        else:
            found = _compared(challenger, options.load_model(old, context), data, context)
            found = found if dry_run else installed(found, challenger, old, force)
            previous = Path(found.previous or "")
    if found:
        print_result(found, json)
    elif json:
        print_json(
            {"promoted": True, "previous": str(previous), "new": {"model_id": challenger.model_id}}
        )
    if not json:
        done = f"{old} is now model {challenger.model_id}. The one before is {previous}."
        print(
            "\n" * bool(found)
            + printable(done if not found or found.promoted else f"{old} is unchanged.")
        )
    if found and found.regressions and not found.promoted:
        raise Exit(1)


def _compared(new: "Classifier", old: "Classifier", data: Path, context: Context) -> "Promotion":
    import sortal

    given = {"group": context.params["group"]}
    spellings = [*old.schema.labels, *new.schema.labels]
    corpus = options.read_labelled(
        data, context, like=new.schema._replace(labels=spellings), **given
    )
    fields = corpus.fields
    if lacking := [name for name in old.model.fields if name not in fields.columns]:
        like = old.schema._replace(labels=spellings, multilabel=new.schema.multilabel)
        others = options.read_labelled(data, context, like=like, **given)
        if not others.id_series.equals(corpus.id_series):
            raise InputError(
                f"Some rows of {data} have text for only one of the models. Drop them."
            )
        fields = fields.hstack(others.fields[lacking])
    with naming(data):
        return sortal.compare_models(
            new,
            old,
            fields,
            corpus.label_series,
            ids=corpus.id_series,
            groups=corpus.groups,
            tolerance=context.params["tolerance"],
        )
