"""`sortal rules check` and `sortal rules suggest`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

from sortal.base.errors import OptionError
from sortal.base.files import atomic_write
from sortal.cli import options, outputs
from sortal.cli.terminal import note, print_result

HELP = """Check rules that you wrote, and get help writing them.

\b
Example:
  sortal rules check tickets.rules tickets.csv
"""


@options.reading
def check(
    context: Context,
    rules: Annotated[Path, Argument(metavar="FILE", help="The rules.")],
    data: options.LabelledPath,
    top: Annotated[int, Option(metavar="N", min=0, help="Mistakes to show for each rule.")] = 2,
    json: options.Json = False,
    threads: options.Threads = None,
) -> None:
    """Measure each rule, and find conflicts, dead rules and mistakes.

    \b
    Example:
      sortal rules check tickets.rules tickets.csv
    """
    import sortal

    text = options.read_rules(rules, context)
    corpus = options.read_labelled(data, context, like=options.schema_for(text))
    given: dict[str, Any] = {
        "ids": corpus.id_series,
        "unlearned": corpus.unlearned,
        "threads": threads,
    }
    print_result(
        sortal.check_rules(text, corpus.fields, corpus.label_series, top=top, **given), json
    )


@options.reading
def suggest(
    context: Context,
    data: options.LabelledPath,
    for_label: Annotated[str, Option(metavar="NAME", help="The label to write a rule for.")],
    document: Annotated[
        str | None, Option(metavar="ID", help="Propose the exception that mends this document.")
    ] = None,
    rules: Annotated[
        Path | None,
        Option(metavar="FILE", help="The rules that get it wrong.  [default: the draft]"),
    ] = None,
    model: Annotated[
        Path | None, Option("--model", metavar="MODEL", help="The model that gets it wrong.")
    ] = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="Write the draft, or the mended rules."),
    ] = None,
    top: Annotated[int, Option(metavar="N", min=1, help="Words and phrases to list.")] = 15,
    json: options.Json = False,
    embed: options.EncoderPlace = None,
    threads: options.Threads = None,
) -> None:
    """Suggest words, a draft rule, or an exception for one document.

    \b
    Examples:
      sortal rules suggest tickets.csv --for-label billing
      sortal rules suggest tickets.csv --for-label billing --document 17 --rules tickets.rules
    """
    import sortal

    if output:
        outputs.check_output(output, data, model, rules)
        if output.is_file() and not rules and output.stat().st_size:
            raise OptionError(f"-o {output} would put a draft in place of a file. Name another.")
    text = options.read_rules(rules, context) if rules else None
    classifier = options.load_model(model, context) if model else None
    corpus = options.read_labelled(data, context, like=options.schema_for(text, classifier))
    advice = sortal.suggest_rules(
        corpus.fields,
        corpus.label_series,
        for_label,
        ids=corpus.id_series,
        document=document,
        rules=text,
        model=classifier,
        unlearned=corpus.unlearned,
        top=top,
        threads=threads,
    )
    written = advice.fix.rules if advice.fix else advice.draft and f"{advice.draft['rule']}\n"
    if output and written:
        with atomic_write(output) as file:
            file.write(written.encode())
    if output:
        note(f"Wrote {output}." if written else f"There is nothing to write to {output}.")
    print_result(advice, json)
