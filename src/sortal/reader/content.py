"""What fetched bytes hold: a feed's entries, or a page's text and links."""

import calendar
import re
import sys
from contextlib import suppress
from email.message import Message
from io import BytesIO
from typing import Any, NamedTuple

from selectolax.lexbor import LexborHTMLParser

from sortal.base import limits
from sortal.corpus.messages.page import Page, decoded_page, parse_page, tree_of
from sortal.reader.addresses import FetchError, web_address, without_password
from sortal.reader.fetching import Fetched
from sortal.reader.store import Entry, digest

DECLARED_WITHIN = 200  # bytes. A charset that is named further on is that of some quoted page

_FEED_LINKS = 'link[rel~="alternate" i][type*="rss" i], link[rel~="alternate" i][type*="atom" i]'
_FEED_ROOT = re.compile(r"<(rss|feed|rdf:RDF)\b")
_FEED_END = re.compile(r"</(?:\w+:)?(?:rss|feed|RDF)\s*>", re.IGNORECASE)
_FEED_SCHEME = re.compile(r"^\s*feed:(?=(//)?)", re.IGNORECASE)
_REFERENCES = re.compile(rb"(?:&#(?:\d{5,12}|[xX][0-9a-fA-F]{4,12});)+")


class Feed(NamedTuple):
    title: str
    entries: list[Entry]
    is_cut_short: bool

    def entries_for(self, source: str) -> list[Entry]:
        """An entry's id means something only in its own feed."""
        return [entry._replace(key=f"{source} {entry.key}") for entry in self.entries]


class Anchor(NamedTuple):
    address: str
    text: str
    may_follow: bool


def feed_in(markup: str, address: str) -> Feed | None:
    import feedparser

    # Left to itself, feedparser guesses another encoding for the whole feed at one bad byte.
    headers = {"content-location": address, "content-type": "application/xml; charset=utf-8"}
    # As a stream, since feedparser would open bytes that spell a file's name.
    stream = BytesIO(_REFERENCES.sub(_mended, markup.lstrip().encode(errors="replace")))
    try:
        parsed = feedparser.parse(
            stream, response_headers=headers, sanitize_html=False, resolve_relative_uris=False
        )
    except (ValueError, LookupError, OverflowError, RecursionError, AssertionError) as error:
        if _FEED_ROOT.search(markup[:2000]):
            raise FetchError(f"its feed cannot be read ({error!s:.100})") from None
        return None
    if not parsed.get("version"):
        return None
    entries = (_entry(each, address) for each in parsed.entries)
    title = " ".join(_plain(parsed.feed.get("title_detail")).split())
    is_cut_short = bool(parsed.get("bozo")) and not _FEED_END.search(markup)
    return Feed(title, [entry for entry in entries if entry.title or entry.text], is_cut_short)


def _mended(run: re.Match[bytes]) -> bytes:
    """Some programs write an emoji as the references of its two halves, which XML forbids."""
    points = (
        int(own[1:], 16) if own[0] in b"xX" else int(own) for own in run[0][2:-1].split(b";&#")
    )
    text = "".join(chr(point) if point <= sys.maxunicode else "\ufffd" for point in points)
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return b"".join(b"&#%d;" % ord(character) for character in text)


def feed_of(fetched: Fetched) -> Feed | None:
    charset = _content_type(fetched).get_content_charset()
    return feed_in(decoded_page(fetched.body, charset, DECLARED_WITHIN), fetched.address)


def _entry(entry: Any, feed: str) -> Entry:
    title = " ".join(_plain(entry.get("title_detail")).split())
    text = max(map(_plain, [entry.get("summary_detail"), *entry.get("content", [])]), key=len)
    own = entry.get("id") or f"{entry.get('link', '')} {title or digest(text)}"  # links may repeat
    published = None
    with suppress(ValueError, OverflowError):  # such as the year 0, which stands for no date
        if when := entry.get("published_parsed") or dict.get(entry, "updated_parsed"):
            published = calendar.timegm(when)
    return Entry(own, _link(entry.get("link", ""), feed), title, text, published)


def _link(link: str, feed: str) -> str:
    """Without a password, and never the feed's own address, which may be a secret one."""
    with suppress(FetchError):
        if (address := without_password(web_address(link, feed))) != feed:
            return address + "".join(link.strip().partition("#")[1:])
    return ""


def _plain(detail: Any) -> str:
    value = str(detail["value"]).encode(errors="replace").decode() if detail else ""
    return parse_page(value).body if value and "html" in detail["type"] else value


def subscriptions_in(markup: str) -> list[str] | None:
    """The addresses that an OPML file lists, as they are written. None if it is not OPML."""
    if not (opml := tree_of(markup).css_first("opml")):
        return None
    return list(filter(None, (own.attributes["xmlurl"] for own in opml.css("outline[xmlurl]"))))


def feed_address(written: str) -> str:
    """Some programs export `feed://HOST` for http, and `feed:https://HOST`."""
    return str(web_address(_FEED_SCHEME.sub(lambda found: "http:" if found[1] else "", written)))


def page_of(fetched: Fetched) -> Page:
    text, is_markup = _decoded(fetched)
    return parse_page(text) if is_markup else Page("", text)


def anchors_of(fetched: Fetched) -> list[Anchor]:
    """One for each web address that the page links to, with all that its links say."""
    tree, base = _tree(fetched)
    robots = tree.css_first('meta[name="robots" i][content*="nofollow" i]')
    anchors: dict[str, Anchor] = {}
    for link in tree.css("a[href], area[href]")[: limits.PAGE_LINKS]:
        with suppress(FetchError):
            address = without_password(web_address(link.attributes["href"] or "", base))
            described = (node.attributes.get("alt") or "" for node in link.css("[alt]"))
            text = " ".join((link.text(separator=" ").strip() or " ".join(described)).split())
            may_follow = not robots and "nofollow" not in (link.attributes.get("rel") or "").lower()
            if old := anchors.get(address):
                text = old.text if text in old.text else f"{old.text} {text}".strip()
                may_follow |= old.may_follow
            anchors[address] = Anchor(address, text[:300], may_follow)
    anchors.pop(fetched.address, None)
    return list(anchors.values())


def feed_named_by(fetched: Fetched) -> str | None:
    tree, base = _tree(fetched)
    with suppress(FetchError):
        if (link := tree.css_first(_FEED_LINKS)) and (address := link.attributes.get("href")):
            return str(web_address(address, base))
    return None


def _tree(fetched: Fetched) -> tuple[LexborHTMLParser, str]:
    """With the address that its links are relative to."""
    text, is_markup = _decoded(fetched)
    tree, base = tree_of(text if is_markup else ""), fetched.address
    with suppress(FetchError):
        if stated := tree.css_first("base[href]"):
            base = str(web_address(stated.attributes["href"] or "", base))
    return tree, base


def _content_type(fetched: Fetched) -> Message:
    header = Message()
    header["content-type"] = fetched.headers.get("content-type", "text/html")
    return header


def _decoded(fetched: Fetched) -> tuple[str, bool]:
    kind = (header := _content_type(fetched)).get_content_type()
    if not (is_markup := kind.endswith(("html", "xml"))) and not kind.startswith("text/"):
        raise FetchError(f"it is {kind[:40]}, and neither a feed nor a page")
    return decoded_page(fetched.body, header.get_content_charset()), is_markup
