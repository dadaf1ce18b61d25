"""HTML to the text that a reader sees."""

from collections.abc import Callable
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser

_UNSEEN = ["title", "script", "style", "template", "iframe", "noembed", "noframes"]
# Any other element may stand in the middle of a word.
_BLOCKS = (
    "address, article, aside, blockquote, br, button, caption, center, dd, details, div, dl, dt, "
    "fieldset, figcaption, figure, footer, form, h1, h2, h3, h4, h5, h6, header, hr, img, input, "
    "label, legend, li, main, nav, ol, option, p, pre, section, summary, table, td, text, "
    "textarea, th, tr, ul"
)
_DECLARATION = "meta[charset], meta[http-equiv][content*=charset i]"


class Page(NamedTuple):
    title: str
    body: str


def read_page(data: bytes, decode: Callable[[], str]) -> Page:
    """A page that declares no encoding is what `decode` makes of it."""
    tree = LexborHTMLParser(data, encoding=True)
    return _page(tree) if tree.css_first(_DECLARATION) else parse_page(decode())


def parse_page(markup: str) -> Page:
    return _page(LexborHTMLParser(markup))


def _page(tree: LexborHTMLParser) -> Page:
    title = tree.css_first("title:not(svg title)")
    heading = " ".join(title.text().split()) if title else ""
    tree.strip_tags(_UNSEEN)
    # A NUL marks each break: the parser has dropped any that the page had.
    for block in tree.css(_BLOCKS):
        block.insert_before("\0")
        block.insert_after("\0")
    lines = (" ".join(line.split()) for line in tree.text().split("\0"))
    return Page(heading, "\n".join(filter(None, lines)))
