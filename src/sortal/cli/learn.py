"""`sortal learn` and `sortal forget`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from sortal.base.errors import OptionError, naming
from sortal.base.wording import plural, printable
from sortal.cli import learning, options
from sortal.cli.terminal import print_json, standard_bytes

Data = Annotated[
    Path | None,
    Argument(metavar="[DATA]", help="Labelled documents.  [default: one on standard input]"),
]


@options.shared
def _teaching(
    for_label: Annotated[
        str | None, Option(metavar="NAME", help="The label of all of DATA, or of the message.")
    ] = None,
    row_weight: learning.RowWeight = None,
) -> None: ...


@options.reading
@options.changing
@_teaching
def learn(context: Context, model: options.ModelPath, data: Data = None) -> None:
    """Teach a model more documents and labels.

    \b
    Examples:
      sortal learn tickets.sortal corrections.csv
      echo "Where is it?" | sortal learn tickets.sortal --for-label delivery
      sortal learn mail.sortal --for-label spam < message.eml
    """
    _change("learn", "Learned", context, model, data)


@options.reading
@options.changing
@_teaching
def forget(context: Context, model: options.ModelPath, data: Data = None) -> None:
    """Undo the learning of some documents. Untuned naive Bayes can.

    \b
    Examples:
      sortal forget mail.sortal misfiled.csv
      sortal forget mail.sortal --for-label spam < message.eml
    """
    _change("forget", "Forgot", context, model, data)


def _change(verb: str, done: str, context: Context, model: Path, data: Path | None) -> None:
    given, data = context.params, None if str(data) == "-" else data
    if not data and given["for_label"] is None:
        raise OptionError("Give DATA, or --for-label with a text or a message on standard input.")
    options.refuse_text_as_file(data, f"sortal {verb} MODEL --for-label NAME")
    output, source = given["output"] or model, str(data or "standard input")
    # The message is read before the lock is taken, since its sender may be slow.
    message = b"" if data else standard_bytes()
    with options.changed_model(model, context, data) as classifier:
        before, change = classifier.model, getattr(classifier, verb)
        if data:
            from sortal.corpus.table import listed

            known = {name: given[name] for name in ("row_weight", "for_label")}
            corpus = options.read_labelled(data, context, like=classifier, **known)
            if corpus.label_columns and not given["label"] and not given["for_label"]:
                source = f"{data}, by the labels in {listed(corpus.label_columns)}"
            with naming(data):
                change(corpus.fields, corpus.label_series, corpus.weights, ids=corpus.id_series)
        else:
            label = given["for_label"].strip()
            change(
                [options.as_document(message, classifier, context)],
                [label if before.form == "single" else [label]],
            )
    after = classifier.model
    added, removed = (
        sorted(set(one.routing.labels) - set(other.routing.labels))
        for one, other in ((after, before), (before, after))
    )
    count = abs(after.summary.documents - before.summary.documents)
    if context.params["json"]:
        totals = {"documents": after.summary.documents, "labels": sorted(after.routing.labels)}
        changes = {"changed": count, "new_labels": added, "removed_labels": removed}
        print_json(totals | changes | {"model": str(output), "model_id": after.id})
        return
    print(printable(f"{done} {plural(count, 'document')} from {source}."))
    for title, labels in (("New labels", added), ("Labels now gone", removed)):
        if labels:
            print(printable(f"{title}: {', '.join(map(str, labels))}"))
    sizes = plural(after.summary.documents, "document"), plural(len(after.routing.labels), "label")
    print(printable(f"Saved {output}: {', '.join(sizes)}."))
