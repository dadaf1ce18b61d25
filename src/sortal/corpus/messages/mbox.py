"""Which bytes are mail, and where one message of a mailbox ends and the next begins.

Python's `mailbox` would cut a message at any line that starts with "From ", and reads no gzip.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from io import BytesIO
from itertools import islice

from sortal.base import limits
from sortal.base.errors import InputError

OPENING_BYTES = 1 << 16
# A memo or a web form may have a sender and a subject too, but none of these.
SENT = {
    *("received", "return-path", "delivered-to", "message-id"),
    *("mime-version", "content-type", "content-transfer-encoding"),
}
_USUAL = SENT | {"from", "subject", "to", "date"}

_ENVELOPE = re.compile(rb"From .*\n(?:>From .*\n)*")
_NAME = re.compile(rb"^([!-9;-~]+):", re.MULTILINE)
_HEADERS = re.compile(rb"(?:[!-9;-~]+:.*\n(?:[ \t].*\n)*)+")
_LEAD_IN = re.compile(rb"(?:\xef\xbb\xbf)?(?:\r?\n)*")
_QUOTED_FROM = re.compile(rb"\n>(>*From )")
# Thunderbird keeps a moved or deleted message in its old mailbox, and sets the flag 8.
_EXPUNGED = re.compile(rb"^X-Mozilla-Status: \w{3}[89a-fA-F]", re.MULTILINE)
_STATUS_WITHIN = 200


def trimmed(data: bytes) -> bytes:
    """Without the byte-order mark and the blank lines that an editor may put first."""
    return _LEAD_IN.sub(b"", data, count=1) if data[:1] in b"\xef\r\n" else data


def _names(headers: re.Match[bytes] | None) -> set[str]:
    return set(b" ".join(_NAME.findall(headers[0])).decode().lower().split()) if headers else set()


def starts_mailbox(opening: bytes) -> bool:
    line = _ENVELOPE.match(opening)
    return bool(line and _names(_HEADERS.match(opening, line.end())) & _USUAL)


def starts_message(opening: bytes, surely: bool) -> bool:
    """Where a file's name says that it is `surely` mail, any header will do."""
    opening = opening if b"\n" in opening else opening.replace(b"\r", b"\n")
    if not (headers := _HEADERS.match(opening)):
        return False
    names, ends_well = _names(headers), opening.startswith((b"\n", b"\r\n"), headers.end())
    is_addressed = "from" in names and (ends_well or b"@" in headers[0])
    told = len(names & _USUAL) > 1 and (names & SENT or is_addressed)
    return bool(surely or told or (ends_well and "subject" in names and names <= _USUAL))


def split_mailbox(lines: Iterable[bytes], refuse: Callable[[], Exception]) -> Iterator[bytes]:
    """Yield the messages. One past the limit raises what `refuse` gives."""
    message = bytearray()
    for piece in _from_each_from(lines, refuse):
        if message and starts_mailbox(piece):
            yield from _unpacked(message)
            message = bytearray()
        message += piece
        if len(message) > limits.RECORD_SIZE:
            raise refuse()
    yield from _unpacked(message)


def _from_each_from(lines: Iterable[bytes], refuse: Callable[[], Exception]) -> Iterator[bytes]:
    piece = bytearray()
    for line in lines:
        if line.startswith(b"From "):
            yield bytes(piece)
            piece.clear()
        piece += line
        if len(piece) > limits.RECORD_SIZE:
            raise refuse()
    yield bytes(piece)


def is_message(stored: bytes, surely: bool = False) -> bool:
    """With or without an mbox's envelope line."""
    return starts_message(without_envelope(stored)[:OPENING_BYTES], surely)


def holds_several(stored: bytes) -> bool:
    return len(list(islice(split_mailbox(BytesIO(stored), InputError), 2))) > 1


def without_envelope(stored: bytes) -> bytes:
    stored = trimmed(stored)
    return stored[line.end() :] if (line := _ENVELOPE.match(stored)) else stored


def _unpacked(stored: bytearray) -> Iterator[bytes]:
    message = without_envelope(bytes(stored))
    if message and not _EXPUNGED.search(message, 0, _STATUS_WITHIN):
        yield _QUOTED_FROM.sub(rb"\n\1", message)
