"""Which bytes are mail, and where one message of a mailbox ends and the next begins.

Python's `mailbox` would cut a message at any line that starts with "From ", and reads no gzip.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, pairwise

from sortal.base import limits

OPENING_BYTES = 1 << 13

_ENVELOPE = re.compile(
    rb"From \S*(?:[ \t].{0,200}\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)\b.{0,100})?[ \t\r]*\n"
)
_NAME = re.compile(rb"^([\w.-]+):", re.MULTILINE)
_HEADERS = re.compile(rb"(?:[\w.-]+:.*\n(?:[ \t].*\n)*)+")
_LEAD_IN = re.compile(rb"(?:\xef\xbb\xbf)?(?:\r?\n)*")
_QUOTED_FROM = re.compile(rb"\n>(>*From )")
# Thunderbird keeps a moved or deleted message in its old mailbox, and sets the flag 8.
_EXPUNGED = re.compile(rb"^X-Mozilla-Status: \w{3}[89a-fA-F]", re.MULTILINE)
_STATUS_WITHIN = 200

# A memo or a ticket may start with a subject and a date too, but has none of these.
_TELLING = {
    *(b"from", b"received", b"return-path", b"delivered-to", b"message-id", b"newsgroups"),
    *(b"mime-version", b"content-type", b"content-transfer-encoding"),
}
_USUAL = _TELLING | {b"subject", b"to", b"date"}


def trimmed(data: bytes) -> bytes:
    """Without the byte-order mark and the blank lines that an editor may put first."""
    return _LEAD_IN.sub(b"", data, count=1) if data[:1] in b"\xef\r\n" else data


def starts_mailbox(opening: bytes) -> bool:
    return bool((line := _ENVELOPE.match(opening)) and _HEADERS.match(opening, line.end()))


def starts_message(opening: bytes, surely: bool) -> bool:
    """Where a file's name says that it is `surely` mail, any header will do."""
    opening = opening if b"\n" in opening else opening.replace(b"\r", b"\n")
    if not (headers := _HEADERS.match(opening)):
        return False
    names = {name.lower() for name in _NAME.findall(headers[0])}
    ends_well = opening.startswith((b"\n", b"\r\n"), headers.end())
    told = len(names & _USUAL) > 1 and names & _TELLING
    return bool(surely or told or (ends_well and b"subject" in names and names <= _USUAL))


def split_mailbox(lines: Iterable[bytes], refuse: Callable[[], Exception]) -> Iterator[bytes]:
    """Yield the messages. One past the limit raises what `refuse` gives."""
    message, started = bytearray(), False
    for line, following in pairwise(chain(lines, [b""])):
        begins = b"From " in line and _ENVELOPE.match(trimmed(line)) and _NAME.match(following)
        if not begins:
            message += line
            if len(message) > limits.RECORD_SIZE:
                raise refuse()
        if begins or not following:
            if started and not _EXPUNGED.search(message, 0, _STATUS_WITHIN):
                yield _QUOTED_FROM.sub(rb"\n\1", message)
            message, started = bytearray(), True
