"""`sortal curve`."""

from pathlib import Path
from typing import Annotated

from typer import Context, Option

from sortal.base.errors import OptionError
from sortal.cli import experiments, learning, options, outputs
from sortal.cli.terminal import note, print_result


@learning.learning
@options.reading
@experiments.splitting
def curve(
    context: Context,
    data: options.LabelledPath,
    methods: Annotated[
        str, Option("--methods", "--method", metavar="A,B", help="Methods, or all.")
    ] = "auto",
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Draw it, as PNG or SVG.")
    ] = None,
    shares: Annotated[
        str | None,
        Option(metavar="X,Y", help="Shares of the data, beside all of it.  [default: 1/16 to 1/2]"),
    ] = None,
) -> None:
    """Show how quality grows with the number of labelled documents.

    \b
    Example:
      sortal curve tickets.csv --methods auto,knn -o curve.png
    """
    import sortal
    from sortal.evaluation.report import check_picture

    try:
        steps = None if shares is None else list(map(float, shares.split(",")))
    except ValueError:
        raise OptionError(f"--shares must be such as 0.1,0.3, not {shares!r}.") from None
    if output:
        check_picture(output)
        outputs.check_output(output, data)
    result = experiments.experiment(
        sortal.curve, context, data, "Learning curve on", methods=methods, shares=steps
    )
    if output:
        result.save_plot(output)
        note(f"Wrote {output}.")
    print_result(result, context.params["json"])
