"""`sortal audit`."""

from pathlib import Path
from typing import Annotated, cast

from typer import Context, Option

from sortal.base.errors import naming
from sortal.base.wording import plural
from sortal.cli import learning, options, outputs, parsing
from sortal.cli.terminal import note, print_displays, print_json

_SHOWN = 10
_FORMATS = {f".{name}": name for name in ("csv", "tsv", "xlsx", "parquet")}


@learning.learning
@options.reading
def audit(
    context: Context,
    data: options.LabelledPath,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="Write the findings, by this file's ending."),
    ] = None,
    format: Annotated[str | None, Option(metavar="NAME", help="csv, tsv, xlsx or parquet.")] = None,
    top: Annotated[
        int | None,
        Option(metavar="N", min=1, help="Findings of each kind.  [default: 10 shown, all written]"),
    ] = None,
    group: options.Group = None,
    json: options.Json = False,
    method: learning.Method = "auto",
) -> None:
    """Find wrong labels, conflicts, near-duplicates and rare labels.

    \b
    Example:
      sortal audit tickets.csv -o suspects.csv
    """
    import sortal
    from sortal.corpus.writing import Format, write_table

    format = outputs.output_format(format, output, _FORMATS)
    outputs.refuse_beside_json(json and not output, format)
    if output:
        label_map = context.params["label_map"]
        outputs.check_output(output, data, label_map and Path(label_map))
    given = parsing.given_to(sortal.Classifier(), context)
    like = options.schema_for(label_map=given.get("label_map"))
    corpus = options.read_labelled(data, context, like=like, group=group)
    with naming(data):
        found = sortal.audit(
            corpus.fields,
            corpus.label_series,
            ids=corpus.id_series,
            groups=corpus.groups,
            top=top,
            **given,
        )
    if format:
        with outputs.destination(output) as file:
            write_table([found.to_frame()], file, cast(Format, format))
    if not corpus.id_column:
        note("With no id column, an id counts the documents from 0.")
    if json:
        print_json(found.to_dict())
    elif output or not format:
        print_displays(*found.displays(_SHOWN if output else top or _SHOWN))
    if output:
        note(f"Wrote {plural(len(found.findings), 'finding')} to {output}.")
