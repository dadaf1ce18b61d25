"""`sortal compare`."""

from typing import Annotated

from typer import Context, Option

from sortal.cli import experiments, learning, options
from sortal.cli.terminal import print_result


@learning.learning
@options.reading
@experiments.splitting
def compare(
    context: Context,
    data: options.LabelledPath,
    methods: Annotated[
        str | None,
        Option(
            "--methods",
            "--method",
            metavar="A,B",
            help="Methods, or all.  [default: auto,svm,logistic,multinomial-nb,rocchio,knn]",
        ),
    ] = None,
) -> None:
    """Find the method that suits the data, by cross-validation.

    \b
    Example:
      sortal compare tickets.csv --methods auto,svm,knn --report methods.html
    """
    import sortal

    result = experiments.experiment(sortal.compare, context, data, "Methods on", methods=methods)
    print_result(result, context.params["json"])
