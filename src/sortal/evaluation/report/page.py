"""What the report's template is given. Jinja escapes everything that is not `Markup`."""

from collections.abc import Iterator
from importlib.resources import files
from itertools import accumulate
from typing import TYPE_CHECKING

import jinja2
import numpy as np
from markupsafe import Markup, escape

from sortal.base.wording import percent, plural, printable
from sortal.classifier.explanation import Explanation, marked
from sortal.evaluation import FEWEST_TO_JUDGE
from sortal.evaluation.evaluation import Evaluation
from sortal.evaluation.report import plots
from sortal.measures.confusion import confusion_grid

if TYPE_CHECKING:
    from sortal.evaluation.compare import Comparison
    from sortal.evaluation.curve import Curve

_QUOTED, _AROUND = 420, 45  # characters of a field, and on each side of a telling word


def rendered(
    title: str, evaluation: Evaluation, comparison: "Comparison | None", curve: "Curve | None"
) -> str:
    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    environment.filters |= {
        "percent": percent,
        "plural": plural,
        "printable": printable,
        "table": lambda display: _breakable(display.html_table()),
        "name": lambda label: _breakable(escape(printable(label))),
        "svg": lambda axes: Markup(plots.inline(axes)),
        "quoted": _quoted,
    }
    folder = files(__package__)
    labels = [row for row in evaluation.rows() if row["support"] or row["predicted"]]
    return environment.from_string(folder.joinpath("page.html").read_text("utf-8")).render(
        title=title,
        style=Markup(folder.joinpath("page.css").read_text("utf-8")),
        plots=plots,
        evaluation=evaluation,
        comparison=comparison,
        curve=curve,
        labels=sorted(
            labels,
            key=lambda row: (row["support"] < FEWEST_TO_JUDGE, row["f1"] or 0, -row["support"]),
        ),
        matrix=confusion_grid(evaluation),
    )


def _breakable(markup: str) -> Markup:
    """Long labels are often joined by underscores, at which no line would break."""
    return Markup(str(markup).replace("_", "_<wbr>"))


def _quoted(explanation: Explanation, field: str, sign: int) -> Markup:
    pieces = [(piece, sign * pull) for piece, pull in explanation.highlights(field)]
    return Markup("".join(_excerpts(explanation.document[field], pieces)))


def _excerpts(text: str, pieces: list[tuple[str, float]]) -> Iterator[str]:
    """A short text whole; of a long one, the start and what surrounds its weightiest words."""
    starts = list(accumulate((len(piece) for piece, _ in pieces), initial=0))
    kept = np.arange(len(text)) < (len(text) if len(text) <= 1.3 * _QUOTED else 2 * _AROUND)
    for place in np.argsort([-abs(pull) for _, pull in pieces], kind="stable")[:20]:
        if kept.sum() < _QUOTED:
            kept[max(starts[place] - _AROUND, 0) : starts[place] + _AROUND] = True
    in_gap = False
    for (piece, pull), start in zip(pieces, starts, strict=False):
        if kept[start]:
            cut = len(piece) > 4 * _AROUND and not kept[start : start + len(piece)].all()
            yield marked(piece[: 4 * _AROUND] + " … " if cut else piece, pull)
        elif not in_gap:
            yield " … "
        in_gap = not kept[start]
