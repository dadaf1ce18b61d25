"""`sortal pick`."""

from typing import Annotated

from typer import Context, Option

from sortal.base.wording import plural
from sortal.cli import options, outputs
from sortal.cli.terminal import note, print_json


@options.reading_unlabelled
def pick(
    context: Context,
    model: options.ModelPath,
    data: options.UnlabelledPath,
    top: Annotated[int, Option("--top", "-n", metavar="N", min=1, help="How many.")] = 50,
    output: options.PredictionsPath = None,
    format: options.PredictionsFormat = None,
    json: options.Json = False,
    embed: options.EncoderPlace = None,
    threads: options.Threads = None,
) -> None:
    """Pick the documents most worth labelling next.

    \b
    Example:
      sortal pick tickets.sortal inbox.csv -n 50 -o to-label.xlsx
    """
    from sortal.classifier.predictions import Batch, Layout
    from sortal.cli.predictions import print_predictions

    outputs.refuse_beside_json(json and not output, format)
    format = outputs.predictions_format(format, output)
    if output:
        outputs.check_output(output, model, data)
    classifier = options.load_model(model, context)
    corpus = options.read_unlabelled(data, context, classifier)
    rows = classifier.pick(corpus.fields, top)
    picked = Batch(corpus.id_series[rows].to_list(), corpus.fields[rows], corpus.frame[rows])
    if output or not json:
        with outputs.destination(output) as file:
            print_predictions(classifier, [picked], file, Layout(format, top=3))
    if json:
        results = zip(picked.ids, classifier.categorize_all(picked.texts), strict=True)
        print_json([{"id": name} | result.to_dict() for name, result in results])
    if output or len(rows) < top:
        where = f", and wrote them to {output}" * bool(output)
        note(f"Picked {len(rows):,} of {plural(len(corpus), 'document')}{where}.")
