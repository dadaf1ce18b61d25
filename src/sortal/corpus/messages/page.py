"""HTML to its title and its text."""

import codecs
import re
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser

from sortal.corpus.messages.charsets import codec_of

_UNSEEN = ["title", "script", "style", "template", "iframe", "noembed", "noframes"]
# Any other element may stand in the middle of a word.
_BLOCKS = (
    "address, article, aside, blockquote, br, button, caption, center, dd, details, div, dl, dt, "
    "fieldset, figcaption, figure, footer, form, h1, h2, h3, h4, h5, h6, header, hr, img, input, "
    "label, legend, li, main, nav, ol, option, p, pre, section, summary, table, td, text, "
    "textarea, th, tr, ul"
)
_DECLARATION = re.compile(
    rb"""<(?:meta\s[^<>]{0,200}?charset|\?xml\s[^<>]{0,200}?encoding)\s*=["'\s]*([\w:.-]+)""",
    re.IGNORECASE,
)
# XHTML may close these at once, and HTML's parser would take the rest of the page for their text.
_SELF_CLOSED = re.compile(r"<(title|script|style|iframe|textarea)\b[^<>]*/>", re.IGNORECASE)
_OPENING_TAG = re.compile(r"<[a-zA-Z][^<>]*>")
_INLINE_DATA = re.compile(r"(?<=base64,)[\w+/=\s]+")


class Page(NamedTuple):
    title: str
    body: str


def declared_codec(data: bytes) -> str | None:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if data.startswith(codecs.BOM_UTF8):
        return "utf-8-sig"
    codec = codec_of(found[1].decode()) if (found := _DECLARATION.search(data)) else None
    # A declaration that was found as ASCII is not in UTF-16, whatever it says.
    return "utf-8" if codec and codec.startswith("utf-16") else codec


def decoded_page(data: bytes, charset: str | None, declared_within: int | None = None) -> str:
    """Of a page from a server, whose `charset` yields only to a byte-order mark."""
    own = declared_codec(data[:declared_within])
    stated = None if own in ("utf-16", "utf-8-sig") else codec_of(charset or "ascii")
    return data.decode(stated or own or "utf-8", "replace")


def tags_of(markup: str) -> str:
    """The opening tags, a line each. Only images are repeated, since their areas add up."""
    tags = dict[object, str]()
    for number, tag in enumerate(_OPENING_TAG.findall(markup)):
        tags[number if tag[1:4].lower() == "img" else tag] = tag
    return _INLINE_DATA.sub("", "\n".join(tags.values()))


def tree_of(markup: str) -> LexborHTMLParser:
    return LexborHTMLParser(_SELF_CLOSED.sub("", markup))


def parse_page(markup: str) -> Page:
    tree = tree_of(markup)
    title = tree.css_first("title:not(svg title)")
    heading = " ".join(title.text().split()) if title else ""
    tree.strip_tags(_UNSEEN)
    # A NUL marks each break: the parser has dropped any that the page had.
    for block in tree.css(_BLOCKS):
        block.insert_before("\0")
        block.insert_after("\0")
    lines = (" ".join(line.split()) for line in tree.text().split("\0"))
    return Page(heading, "\n".join(filter(None, lines)))
