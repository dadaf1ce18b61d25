"""One mail message, however malformed, as the headers and the text that its reader sees."""

import re
from collections.abc import Iterator
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message
from email.parser import BytesParser
from typing import cast

import webencodings

from sortal.corpus.formats.page import parse_page, read_page
from sortal.corpus.names import BODY

_SHOWN = ("subject", "from", "to", "date")
_ENCODED_WORDS = re.compile(r"(?:=\?[^?\s]+\?[bq]\?[^?]*\?=(?:\s+(?==\?))?)+", re.IGNORECASE)
# Mail says this of bytes in any encoding, so it counts as saying nothing.
_ASCII = ("us-ascii", "ascii")


def parse_message(data: bytes, encoding: str) -> dict[str, str]:
    """`encoding` is for whatever names no known charset. A byte that does not fit gives U+FFFD."""
    try:
        return _fields(BytesParser().parsebytes(data), encoding)
    except RecursionError:  # parts within parts, a thousand deep
        return _fields(BytesParser().parsebytes(data, headersonly=True), encoding)


def _fields(message: Message, encoding: str) -> dict[str, str]:
    files: list[str] = []
    # A web form may mail its text as if it were one more header, such as "Message:".
    texts = [_header(message, BODY, encoding), *_texts(message, encoding, files)]
    return {name: _header(message, (name,), encoding) for name in _SHOWN} | {
        "attachments": ", ".join(files),
        "body": "\n".join(filter(None, texts)),
    }


def _texts(part: Message, encoding: str, files: list[str]) -> Iterator[str]:
    """Yield the text of the inline parts, and add the names of the others to `files`."""
    kind = part.get_content_type()
    if part.is_multipart():
        parts = cast(list[Message], part.get_payload())
        if kind == "message/rfc822":
            yield _header(parts[0], ("subject",), encoding)
        texts = ["\n".join(filter(None, _texts(inner, encoding, files))) for inner in parts]
        # One alternative often says only "View this in a browser".
        alternatives = kind == "multipart/alternative"
        yield from [max(texts, key=_letters, default="")] if alternatives else texts
    elif kind.startswith(("text/", "multipart/")) and not _is_attachment(part):
        data, charset = cast(bytes, part.get_payload(decode=True)), _charset(part)

        def decode() -> str:
            return _decoded(data, charset, encoding)

        if kind.startswith("text/html"):
            yield (parse_page(decode()) if charset else read_page(data, decode)).body
        else:
            yield decode().replace("\r\n", "\n").strip()
    elif name := _parameter(part, "filename", "content-disposition") or _parameter(part, "name"):
        files.append(_plain(name, None, encoding))


def _letters(text: str) -> int:
    return sum(map(len, text.split()))


def _is_attachment(part: Message) -> bool:
    return part.get_content_disposition() == "attachment"


def _parameter(part: Message, name: str, header: str = "content-type") -> str:
    """In the form of a header's value, so that `_plain` decodes it."""
    try:
        value = part.get_param(name, "", header)
    except (TypeError, ValueError):  # RFC 2231's numbered pieces, out of order
        return ""
    if isinstance(value, str):
        return value
    octets = "".join(f"={octet:02X}" for octet in value[2].encode("latin-1", "replace"))
    return f"=?{value[0] or 'ascii'}?q?{octets}?="


def _charset(part: Message) -> webencodings.Encoding | None:
    return _known(_plain(_parameter(part, "charset"), None, "ascii"))


def _known(label: str) -> webencodings.Encoding | None:
    """By the labels that browsers and mail programs take, such as gb2312 for GBK."""
    return None if label.lower() in _ASCII else webencodings.lookup(label.partition("*")[0])


def _decoded(data: bytes, charset: webencodings.Encoding | None, otherwise: str) -> str:
    if charset:
        return cast(str, charset.codec_info.decode(data, "replace")[0])
    return data.decode(otherwise, "replace")


def _header(message: Message, names: tuple[str, ...], encoding: str) -> str:
    text = ", ".join(value for name, value in message.raw_items() if name.lower() in names)
    return _plain(text, None if text.isascii() else _charset(message), encoding)


def _plain(raw: str, charset: webencodings.Encoding | None, encoding: str) -> str:
    """A header's value on one line, with its raw bytes and its encoded words decoded."""

    def decode(words: re.Match[str]) -> str:
        try:
            pieces = decode_header(words[0])
        except HeaderParseError:
            return words[0]
        return "".join(_decoded(data, _known(label or ""), encoding) for data, label in pieces)

    if not raw.isascii():
        raw = _decoded(raw.encode(errors="surrogateescape"), charset, encoding)
    return " ".join(_ENCODED_WORDS.sub(decode, " ".join(raw.split())).split())
