"""`sortal learn` and `sortal forget`."""

from pathlib import Path
from typing import Annotated

from typer import Context, Option

from sortal.base.errors import ModelFileError
from sortal.base.files import locked
from sortal.base.wording import plural, printable
from sortal.cli import learning, options
from sortal.cli.terminal import print_json


@options.shared
def _changing(
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="MODEL", help="Write here, and leave MODEL as it is."),
    ] = None,
    row_weight: learning.RowWeight = None,
    json: options.Json = False,
    embed: options.EncoderPlace = None,
    threads: options.Threads = None,
) -> None: ...


@options.reading
@_changing
def learn(context: Context, model: options.ModelPath, data: options.LabelledPath) -> None:
    """Teach a model more documents and labels, without the earlier data.

    \b
    Example:
      sortal learn tickets.sortal corrections.csv
    """
    _change("learn", "Learned", context, model, data)


@options.reading
@_changing
def forget(context: Context, model: options.ModelPath, data: options.LabelledPath) -> None:
    """Undo the learning of some documents. Untuned naive Bayes can.

    \b
    Example:
      sortal forget mail.sortal misfiled.csv
    """
    _change("forget", "Forgot", context, model, data)


def _change(verb: str, done: str, context: Context, model: Path, data: Path) -> None:
    output = Path(context.params["output"] or model)
    if not model.is_file():
        raise ModelFileError(f"There is no model {model}. `sortal train` makes one.")
    options.check_model_output(output, data)
    with locked(output):
        classifier = options.load_model(model, context)
        before = classifier.model
        corpus = options.read_labelled(
            data, context, like=classifier, row_weight=context.params["row_weight"]
        )
        with options.naming(data):
            getattr(classifier, verb)(
                corpus.fields, corpus.label_series, corpus.weights, ids=corpus.id_series
            )
        classifier.save(output)
    after = classifier.model
    added, removed = (
        sorted(set(one.labels) - set(other.labels))
        for one, other in ((after, before), (before, after))
    )
    count = abs(after.summary.documents - before.summary.documents)
    if context.params["json"]:
        totals = {"documents": after.summary.documents, "labels": sorted(after.labels)}
        changes = {"changed": count, "new_labels": added, "removed_labels": removed}
        print_json(totals | changes | {"model": str(output)})
        return
    print(printable(f"{done} {plural(count, 'document')} from {data}."))
    for title, labels in (("New labels", added), ("Labels now gone", removed)):
        if labels:
            print(printable(f"{title}: {', '.join(map(str, labels))}"))
    known = f"{plural(after.summary.documents, 'document')}, {plural(len(after.labels), 'label')}"
    print(printable(f"Saved {output}: {known}."))
