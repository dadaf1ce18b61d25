"""Pictures and pages of results. All but the checks here need the extra `report`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from sortal.base.errors import OptionError
from sortal.base.extras import require_extra
from sortal.base.files import StrPath, atomic_write

if TYPE_CHECKING:
    from sortal.evaluation.compare import Comparison
    from sortal.evaluation.curve import Curve
    from sortal.evaluation.evaluation import Evaluation

_PICTURES = (".png", ".svg")


def check_page(path: StrPath) -> None:
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise OptionError(f"A report is a web page, so {path} must end in .html.")
    require_extra("report", "A report")


def check_picture(path: StrPath) -> None:
    if Path(path).suffix.lower() not in _PICTURES:
        raise OptionError(f"{path} must end in {' or '.join(_PICTURES)}.")
    require_extra("report", "A plot")


def save_page(
    path: StrPath,
    title: str,
    evaluation: Callable[[], "Evaluation"],
    comparison: "Comparison | None" = None,
    curve: "Curve | None" = None,
) -> None:
    check_page(path)
    from sortal.evaluation.report.page import rendered

    page = rendered(title, evaluation(), comparison, curve)
    with atomic_write(path) as file:
        file.write(page.encode(errors="replace"))


def save_curve(path: StrPath, curve: "Curve") -> None:
    check_picture(path)
    from sortal.evaluation.report import plots

    with atomic_write(path) as file:
        file.write(plots.picture(plots.learning_curve(curve), Path(path).suffix[1:].lower()))
