"""`sortal reader`: the commands of one person's reading list."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context, Exit, Option, get_app_dir

from sortal.base.errors import InputError, OptionError
from sortal.base.wording import plural, printable, shortened
from sortal.cli import options
from sortal.cli.terminal import bold, note, print_json, print_table

if TYPE_CHECKING:
    from sortal.reader.reading_list import ReadingList

HELP = """Rank feeds, pages and files by what you like.

\b
Example:
  sortal reader add https://example.org/feed.xml
  sortal reader list
  sortal reader like 12
"""
Topic = Annotated[
    str | None, Option(metavar="NAME", help="The topic.  [default: the only one, or general]")
]
Top = Annotated[int, Option(metavar="N", min=1, help="How many to list.")]
Address = Annotated[str, Argument(metavar="URL", help="An http or https address.")]
Items = Annotated[list[int], Argument(metavar="ITEM...", help="Numbers, as `list` shows them.")]


@options.shared
def with_list(
    database: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            envvar="SORTAL_READER",
            help="The reading list.  [default: reader.sqlite among your settings]",
        ),
    ] = None,
) -> None: ...


def reading_list(context: Context) -> "ReadingList":
    from sortal.reader.reading_list import ReadingList

    if not (path := context.params["database"]):
        (path := Path(get_app_dir("sortal"), "reader.sqlite")).parent.mkdir(0o700, True, True)
    return context.with_resource(ReadingList(path))


@with_list
@options.reading_unlabelled
def add(
    context: Context,
    places: Annotated[
        list[str], Argument(metavar="PLACE...", help="Feeds or pages, files, folders, OPML.")
    ],
    json: options.Json = False,
) -> None:
    """Subscribe to feeds, or add pages and files.

    \b
    Example:
      sortal reader add https://example.org/feed.xml ~/clippings
    """
    own, new, faults = reading_list(context), [], {}
    for place in places:
        try:
            new += own.add(place, **options.unlabelled_options(context))
        except InputError as error:
            if len(places) == 1:
                raise
            faults[place] = str(error)
            note(f"Error: {error}")
    _report({"new": new, "faults": faults}, f"Added {plural(len(new), 'item')}.", json)
    raise Exit(2 * bool(faults))


@with_list
def update(context: Context, json: options.Json = False) -> None:
    """Fetch the feeds, and check the watched pages.

    \b
    Example:
      sortal reader update
    """
    result = (own := reading_list(context)).update()
    for address, fault in result.faults.items():
        note(f"Cannot fetch {address}: {fault}.")
    figures = result._asdict() | {"changes": [change._asdict() for change in result.changes]}
    _report(figures, f"{plural(len(result.new), 'new item')}.", json)
    for change in [] if json else result.changes:
        heading = f"{change.address} changed, for {change.topic}: {', '.join(change.words)}"
        lines = (f"    {printable(shortened(line, 300))}" for line in change.text.split("\n")[:5])
        print(f"\n{bold(printable(heading))}", *lines, sep="\n")
    if result.faults and all(source["fault"] for source in own.sources()):
        raise Exit(2)


@with_list
def list_(context: Context, topic: Topic = None, top: Top = 20, json: options.Json = False) -> None:
    """List the unread items, the best first, and why.

    \b
    Example:
      sortal reader list --topic bikes
    """
    items = (own := reading_list(context)).unread(topic, top)
    if not topic and len(topics := own.topics()) > 1:
        note(f"This is for general. --topic takes: {', '.join(each['name'] for each in topics)}.")
    if json:
        print_json([{k: v for k, v in item._asdict().items() if k != "text"} for item in items])
    elif not items:
        note("Nothing is unread. `sortal reader add` and `sortal reader update` bring more.")
    else:
        rows = ((i.id, f"{i.score:.3f}", shortened(i.title, 60), ", ".join(i.words)) for i in items)
        print_table(("Item", "Score", "Title", "Words"), rows, ">><<")


@with_list
def open_(
    context: Context,
    item: Annotated[int, Argument(metavar="ITEM", help="Its number, as `list` shows it.")],
    topic: Topic = None,
    browser: Annotated[bool, Option("--browser", help="Open its link in a browser too.")] = False,
    json: options.Json = False,
) -> None:
    """Show an item. That counts as mild interest.

    \b
    Example:
      sortal reader open 12
    """
    id, title, address, text, *_ = reading_list(context).open(item, topic, browser)
    if json:
        print_json({"id": id, "title": title, "address": address, "text": text})
    else:
        lines = (printable(line.expandtabs()) for line in text.splitlines())
        print(bold(printable(title)), printable(address), "", *lines, sep="\n")


@with_list
def rate(
    context: Context,
    items: Items,
    rating: Annotated[
        int, Argument(metavar="RATING", min=0, max=5, help="5 is the best. 0 takes it back.")
    ],
    topic: Topic = None,
) -> None:
    """Rate items from 1 to 5.

    \b
    Example:
      sortal reader rate 12 4
    """
    _rate(context, items, rating, topic)


@with_list
def like(context: Context, items: Items, topic: Topic = None) -> None:
    """Rate items 5.

    \b
    Example:
      sortal reader like 12 15
    """
    _rate(context, items, 5, topic)


@with_list
def dislike(context: Context, items: Items, topic: Topic = None) -> None:
    """Rate items 1.

    \b
    Example:
      sortal reader dislike 13
    """
    _rate(context, items, 1, topic)


def _rate(context: Context, items: list[int], rating: int, topic: str | None) -> None:
    known = len((own := reading_list(context)).topics())
    own.rate(items, rating, topic)
    if topic and len(own.topics()) > known:
        note(f"Started the topic {topic!r}.")
    print(f"Rated {plural(len(items), 'item')} {rating} of 5." if rating else "Taken back.")


@with_list
def topic(
    context: Context,
    name: Annotated[
        str | None, Argument(metavar="[NAME]", help="A topic to start or change.")
    ] = None,
    interest: Annotated[
        str | None, Argument(metavar="[INTEREST]", help="What you like about it, in words.")
    ] = None,
    language: Annotated[
        str | None,
        Option(metavar="NAME", help="Of stems and stop words, or none.  [default: english]"),
    ] = None,
    delete: Annotated[bool, Option("--delete", help="Delete it, with its ratings.")] = False,
    json: options.Json = False,
) -> None:
    """State an interest, and list the topics.

    \b
    Example:
      sortal reader topic bikes "touring bicycles, tandems and gears"
    """
    own = reading_list(context)
    if name and delete:
        own.delete_topic(name)
    elif name:
        own.set_topic(name, interest, language)
    elif delete or language:
        raise OptionError("Name the topic to change.")
    _print_records(own.topics(), json, "<<<")


@with_list
def profile(
    context: Context, topic: Topic = None, top: Top = 10, json: options.Json = False
) -> None:
    """Print a topic's profile as a search query.

    \b
    Example:
      sortal search query notes.index "$(sortal reader profile)"
    """
    liking = reading_list(context).profile(topic, top)
    _report(liking._asdict(), liking.query, json)


@with_list
def links(
    context: Context,
    address: Address,
    goal: Annotated[
        str | None, Option(metavar="TEXT", help="What you are looking for, in place of a profile.")
    ] = None,
    topic: Topic = None,
    pages: Annotated[int, Option(metavar="N", help="The most pages to look ahead at.")] = 30,
    seconds: Annotated[float, Option(metavar="S", help="The most time to spend on that.")] = 20,
    depth: Annotated[int, Option(metavar="N", help="The most clicks to look ahead.")] = 2,
    top: Top = 20,
    json: options.Json = False,
) -> None:
    """Rank a page's links by what lies behind them.

    \b
    Example:
      sortal reader links https://example.org --goal "opening hours"
    """
    own = reading_list(context)
    found = own.links(address, topic, goal=goal, pages=pages, seconds=seconds, depth=depth)[:top]
    if json:
        return print_json([link._asdict() for link in found])
    if not found:
        note("That page has no links.")
    for link in found:
        details = (
            link.address,
            link.leads_to and f"leads to {link.leads_to}",
            ", ".join(link.words),
            link.unvisited and f"not read: {link.unvisited}",
        )
        lines = (f"{'':8}{printable(detail)}" for detail in details if detail)
        print(f"{link.score:6.3f}  {bold(printable(shortened(link.text, 80)))}", *lines, sep="\n")
    return None


@with_list
def watch(
    context: Context,
    address: Address,
    topic: Topic = None,
    threshold: Annotated[
        float | None,
        Option(metavar="COSINE", help="How relevant a change must be.  [default: 0.05]"),
    ] = None,
) -> None:
    """Have `update` report a page's changes that matter to a topic.

    \b
    Example:
      sortal reader watch https://example.org/news --topic bikes
    """
    reading_list(context).watch(address, topic, threshold)
    print(f"Watching {printable(address)}. `sortal reader update` checks it.")


@with_list
def sources(context: Context, json: options.Json = False) -> None:
    """List the feeds and the watched pages.

    \b
    Example:
      sortal reader sources
    """
    _print_records(reading_list(context).sources(), json, "<" * 5)


@with_list
def remove(
    context: Context,
    what: Annotated[str, Argument(metavar="URL|ITEM", help="An address, or an item's number.")],
) -> None:
    """Drop a feed, a watched page or an item. A feed's items that you rated or opened stay.

    \b
    Example:
      sortal reader remove https://example.org/feed.xml
    """
    reading_list(context).remove(int(what) if what.isdecimal() else what)
    print("Removed.")


def _report(figures: dict[str, Any], sentence: str, json: bool) -> None:
    print_json(figures) if json else print(printable(sentence))


def _print_records(records: list[dict[str, Any]], json: bool, align: str) -> None:
    def cells(record: dict[str, Any]) -> Iterable[str]:
        return ("" if cell is None else shortened(str(cell), 80) for cell in record.values())

    if json:
        print_json(records)
    elif records:
        print_table([*map(str.capitalize, records[0])], ([*cells(own)] for own in records), align)
    else:
        note("There are none yet.")
