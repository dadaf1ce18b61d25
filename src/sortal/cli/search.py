"""`sortal search index` and `sortal search query`."""

import shutil
import sys
import textwrap
from json import dumps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context, Option

from sortal.base.errors import ModelFileError, OptionError
from sortal.base.wording import plural, printable, shortened
from sortal.cli import indexing, options, outputs
from sortal.cli.terminal import bold, note, print_json

if TYPE_CHECKING:
    from sortal.search.hits import Hit, Hits

HELP = """Find documents by words, or by likeness.

\b
Example:
  sortal search index ~/notes -o notes.index
  sortal search query notes.index "tandem gears"
"""
_CLEAR = "\x1b[H\x1b[2J"


@options.reading_unlabelled
def index(
    context: Context,
    data: Annotated[
        str, Argument(metavar="DATA", help="A table, a mailbox, or a folder of notes and pages.")
    ],
    output: Annotated[
        Path, Option("--output", "-o", metavar="INDEX", help="The index to make or to refresh.")
    ],
    stem: indexing.Stem = None,
    stop_words: indexing.StopWords = None,
    json: options.Json = False,
    threads: options.Threads = None,
) -> None:
    """Index documents. Run again, it reads only what has changed.

    \b
    Example:
      sortal search index ~/notes -o notes.index
    """
    from sortal.search.index import SearchIndex

    outputs.check_output(output)
    made = SearchIndex(stem=stem, stop_words=stop_words, threads=threads)
    if output.exists() and output.stat().st_size:
        try:
            old = SearchIndex.load(output, threads)
        except ModelFileError as error:
            raise OptionError(
                f"-o would replace a file. Name another, or delete it. {error}"
            ) from None
        if old.terms == made.terms:
            made = old
        else:
            note(f"{output} was made with another --stem or --stop-words, so it is made anew.")
    given = options.unlabelled_options(context)
    changes = made.refresh(data, ignore=[output], **given)
    made.save(output)
    if json:
        print_json(changes._asdict())
    else:
        counts = ", ".join(f"{n:,} {name}" for name, n in list(changes._asdict().items())[1:])
        print(f"{printable(output)} holds {plural(changes.documents, 'document')}: {counts}.")


def query(
    index: Annotated[Path, Argument(metavar="INDEX", help="Made by `sortal search index`.")],
    text: Annotated[
        str, Argument(metavar="[TEXT]", help='Words, "a phrase", or a query with AND, OR and NOT.')
    ] = "",
    like: Annotated[
        Path | None, Option(metavar="FILE", help="Find documents like this note, mail or page.")
    ] = None,
    relevant: Annotated[
        list[str] | None, Option(metavar="ID", help="Find more like this. Repeat it for several.")
    ] = None,
    irrelevant: Annotated[
        list[str] | None, Option(metavar="ID", help="Find fewer like this, and leave it out.")
    ] = None,
    follow: Annotated[
        Path | None, Option(metavar="FILE", help="Keep showing what is nearest to this file's end.")
    ] = None,
    top: Annotated[int, Option(metavar="N", min=1, help="Documents to list.")] = 10,
    ranking: Annotated[str, Option(metavar="NAME", help="bm25, or tfidf for cosines.")] = "bm25",
    boolean: Annotated[
        bool | None, Option(help="Insist that TEXT is a Boolean query, or just words.")
    ] = None,
    json: options.Json = False,
    encoding: options.Encoding = None,
    threads: options.Threads = None,
) -> None:
    """List the documents that fit best.

    \b
    Examples:
      sortal search query notes.index "tandem gears"
      sortal search query notes.index "(refund OR return) AND NOT card"
      sortal search query notes.index "tandem gears" --relevant trips/alps.md
      sortal search query notes.index --follow draft.md
    """
    if not (text.strip() or like or relevant or follow):
        raise OptionError("Give a query, or --like, --relevant or --follow.")
    if like and follow:
        raise OptionError("Give --like or --follow, not both.")
    from sortal.search.index import SearchIndex

    stored = SearchIndex.load(index, threads)
    given: dict[str, Any] = {"relevant": relevant or (), "irrelevant": irrelevant or ()}
    given |= {"text": text, "top": top, "ranking": ranking, "boolean": boolean}
    if like or follow:
        from sortal.search import following
    if follow:
        for hits in following.follow(stored, follow, encoding, **given):
            if json:
                print(dumps(hits.rows()))
            else:
                print(_CLEAR if sys.stdout.isatty() else "---\n", end="")
                _print(hits)
            sys.stdout.flush()
    hits = stored.query(like=following.text_of(like, encoding) if like else None, **given)
    print_json(hits.rows()) if json else _print(hits)


def _print(hits: "Hits") -> None:
    if not len(hits):
        note("No document fits.")
    width = min(shutil.get_terminal_size().columns, 100) - 4
    for number, hit in enumerate(hits):
        heading = (
            f"{bold(printable(hit.id))}  {hit.score:.3f}  {printable(shortened(hit.title, 70))}"
        )
        print("\n" * bool(number) + heading.rstrip(), *_snippet_lines(hit, width), sep="\n")


def _snippet_lines(hit: "Hit", width: int) -> list[str]:
    lines, end = [], 0
    for line in textwrap.wrap(hit.snippet, max(width, 20), break_on_hyphens=False):
        at = hit.snippet.index(line, end)
        shown, end = "", at + len(line)
        for start, stop in hit.matches:
            if (start := max(start, at)) < (stop := min(stop, end)):
                shown += printable(hit.snippet[at:start]) + bold(printable(hit.snippet[start:stop]))
                at = stop
        lines.append(f"    {shown}{printable(hit.snippet[at:end])}")
    return lines
