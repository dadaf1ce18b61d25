"""`sortal reader recommend` and `sortal reader export`: ratings that people share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

from sortal.base.errors import InputError
from sortal.base.wording import shortened
from sortal.cli import options, outputs
from sortal.cli.reader import Top, Topic, reading_list, with_list
from sortal.cli.terminal import note, print_json, print_table

Column = Annotated[str | None, Option(metavar="COLUMN", help="If its header does not say so.")]
_YOU = object()


@with_list
@options.reading_unlabelled
def recommend(
    context: Context,
    ratings: Annotated[
        list[str], Argument(metavar="RATINGS...", help="Tables of user, item and rating.")
    ],
    user: Annotated[
        str | None, Option(metavar="NAME", help="For whom.  [default: you, by your reading list]")
    ] = None,
    items: Annotated[
        Path | None, Option(metavar="DATA", help="The items' texts, for those that nobody rated.")
    ] = None,
    unrated: Annotated[bool, Option("--unrated", help="Only items that nobody rated.")] = False,
    top: Top = 10,
    liked: Annotated[
        float | None, Option(metavar="RATING", help="The least that is a like.  [default: 4 of 5]")
    ] = None,
    topic: Topic = None,
    user_column: Column = None,
    item_column: Column = None,
    rating_column: Column = None,
    json: options.Json = False,
    threads: options.Threads = None,
) -> None:
    """Recommend what people of like taste liked.

    \b
    Examples:
      sortal reader recommend ratings.csv --user 42 --items films.csv
      sortal reader recommend friends/*.csv
    """
    import polars as pl

    from sortal.reader.ratings import read_ratings
    from sortal.reader.recommender import Recommender

    reading = options.unlabelled_options(context)
    named = {"user": user_column, "item": item_column, "rating": rating_column}
    sheet = None if items else reading["sheet"]
    table = pl.concat(read_ratings(own, sheet, reading["encoding"], **named) for own in ratings)
    users, rated, values = (table[name].to_list() for name in named)
    texts = _texts_in(items, reading) if items else {}
    if user is None:
        own = [pair for pair in reading_list(context).ratings(topic) if pair[0].address]
        texts = {item.address: f"{item.title}\n{item.text}" for item, _ in own} | texts
        if not (rows := [(_YOU, item.address, rating) for item, rating in own if rating]):
            raise InputError("Your reading list has no ratings. Name someone with --user.")
        for column, more in zip((users, rated, values), zip(*rows, strict=True), strict=True):
            column += more
    recommender = Recommender(liked, threads=threads).fit(users, rated, values, texts)
    found = recommender.recommend(_YOU if user is None else user.strip(), top, unrated)

    def title(item: str) -> str:
        return shortened(texts.get(item, "").strip().partition("\n")[0] or item, 40)

    if json:
        print_json([each._asdict() for each in found])
    elif found:
        print_table(
            ("Item", "Score", "Basis", "Because of", "Title" if texts else ""),
            (
                (
                    item,
                    f"{score:.3f}",
                    basis,
                    title(because[0]) if because else "",
                    title(item) if texts else "",
                )
                for item, score, basis, because in found
            ),
            "<><<<",
        )
    else:
        note("There is nothing to recommend.")


def _texts_in(path: Path, reading: dict[str, Any]) -> dict[str, str]:
    from sortal.corpus.documents import as_documents
    from sortal.corpus.reading import read_unlabelled

    corpus = read_unlabelled(path, **reading)
    if not corpus.id_column:
        raise InputError(f"{path} has no column that names its items. Name it with --id.")
    ids = (str(own).strip() for own in corpus.ids)
    return dict(zip(ids, as_documents(corpus.fields).visible().texts(), strict=True))


@with_list
def export(
    context: Context,
    user: Annotated[str, Option(metavar="NAME", help="Your name among the other people's.")],
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Write the CSV here.")
    ] = None,
    topic: Topic = None,
) -> None:
    """Write your ratings of web items as CSV, to share.

    \b
    Example:
      sortal reader export --user me -o me.csv
    """
    import polars as pl

    from sortal.base.files import is_url
    from sortal.corpus.writing import write_table

    own = reading_list(context)
    if output:
        outputs.check_output(output, own.path)
    rated = own.ratings(topic)
    rows = [
        (user, item.address, rating) for item, rating in rated if rating and is_url(item.address)
    ]
    schema = {"user": pl.String, "item": pl.String, "rating": pl.Int64}
    with outputs.destination(output) as file:
        write_table([pl.DataFrame(rows, schema, orient="row")], file, "csv")
