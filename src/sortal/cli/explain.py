"""`sortal explain`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context, Option

from sortal.base.errors import OptionError
from sortal.base.wording import percent, printable
from sortal.cli import options
from sortal.cli.terminal import bold, print_json, print_table, standard_bytes, styled

if TYPE_CHECKING:
    from sortal.classifier.classifier import Classifier
    from sortal.classifier.explanation import Explanation

# Backgrounds of the 256-colour palette, from faint to strong. Blue speaks for, and orange against.
_FOR, _AGAINST = (195, 153, 117, 75), (230, 223, 216, 208)
_BAR, _LINES = 20, 25


def explain(
    context: Context,
    model: options.ModelPath,
    text: Annotated[
        str | None,
        Argument(
            metavar="[TEXT]",
            help="A text, or a file.  [default: a text or a message on standard input]",
        ),
    ] = None,
    document: Annotated[
        str | None,
        Option(metavar="ID", help="The row of that file, by the id that `predict` gives."),
    ] = None,
    for_label: options.ForLabel = None,
    top: Annotated[int, Option(metavar="N", min=1, help="Terms to list.")] = 10,
    json: options.Json = False,
    encoding: options.Encoding = None,
    embed: options.EncoderPlace = None,
) -> None:
    """Show which words gave a text its label.

    \b
    Example:
      sortal explain tickets.sortal "My card never came"
      sortal explain tickets.sortal inbox.xlsx --document 17
    """
    classifier = options.load_model(model, context)
    own = _document(text, document, classifier, context)
    if json:
        print_json(classifier.explain(own, for_label).to_dict())
        return
    result = classifier.categorize(own)
    if not (for_label or result.labels or result.unsure):
        print("No label is given. The nearest:\n")
    for number, label in enumerate([for_label] if for_label else result.labels or [None]):
        print(end="\n" * bool(number))
        _print(classifier.explain(own, label), top)


def _document(text: str | None, id: str | None, classifier: "Classifier", context: Context) -> Any:
    if text is None:
        return options.as_document(standard_bytes(), classifier, context)
    # A word that happens to name a file here is still a word.
    if id is None and not (os.path.isfile(text) and set(text) & set("./")):  # noqa: PTH113
        return text
    from sortal.corpus.formats import READERS
    from sortal.corpus.formats.text_file import ending, read_bytes
    from sortal.corpus.reading import read_unlabelled

    if id is None and ending(text) not in READERS:
        return options.as_document(read_bytes(Path(text)), classifier, context)
    corpus = read_unlabelled(text, like=classifier, encoding=context.params["encoding"])
    ids = list(map(str, corpus.ids))
    if (id is None and len(ids) > 1) or (id is not None and id not in ids):
        raise OptionError(f"Give --document the id of one of {text}'s, such as {ids[0]}.")
    return corpus.fields.row(ids.index(id) if id else 0, named=True)


def _print(explanation: "Explanation", top: int) -> None:
    unsure = f", but unsure: {explanation.unsure}" if explanation.unsure else ""
    print(f"{bold(printable(explanation.label))}  {percent(explanation.probability)}{unsure}\n")
    for field in (fields := explanation.shown_fields):
        name = f"{bold(printable(field))}: " * (len(fields) > 1)
        lines = "".join(_coloured(*piece) for piece in explanation.highlights(field)).split("\n")
        if (more := len(lines) - _LINES) > 1:
            lines[_LINES:] = ["\x1b[0m" * styled() + f"({more:,} more lines)"]
        print(name + "\n".join(lines))
    print()
    if grounds := explanation.grounds():
        print(*map(printable, grounds), sep="\n", end="\n\n")
    if any(rule.overrides for rule in explanation.fired) and not explanation.terms:
        return
    shown, rest = explanation.terms[:top], explanation.terms[top:]
    largest = max((abs(term.contribution) for term in shown), default=0) or 1
    rows = [
        (
            term.term,
            term.contribution,
            "+-"[term.contribution < 0] * round(_BAR * abs(term.contribution) / largest),
        )
        for term in shown
    ]
    rows += [(f"({len(rest):,} more)", sum(term.contribution for term in rest), "")] * bool(rest)
    if explanation.embedding is not None:
        rows.append(("(embedding)", explanation.embedding, ""))
    rows += [("(bias)", explanation.bias, ""), ("(margin)", explanation.margin, "")]
    print_table(("Term", "Contribution", ""), ((a, f"{b:+.3f}", c) for a, b, c in rows), "<><")


def _coloured(text: str, pull: float) -> str:
    text = "\n".join(
        printable(line.expandtabs()) for line in text.replace("\r\n", "\n").split("\n")
    )
    if abs(pull) < 0.05 or not styled():
        return text
    shades = _FOR if pull > 0 else _AGAINST
    shade = shades[min(int(abs(pull) * len(shades)), len(shades) - 1)]
    return f"\x1b[38;5;16;48;5;{shade}m{text}\x1b[0m"
