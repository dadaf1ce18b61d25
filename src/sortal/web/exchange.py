"""A request's body in, within its limit, and JSON or a refusal out."""

import json
from collections.abc import AsyncIterator
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from starlette.types import Receive, Send

from sortal.base import limits
from sortal.base.database import StorageError
from sortal.base.errors import SortalError

Body = TypeVar("Body", bound=BaseModel)


class Refusal(SortalError):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def status_of(error: SortalError) -> int:
    if isinstance(error, Refusal):
        return error.status
    return 503 if isinstance(error, StorageError) else 422


def too_large(limit: int) -> Refusal:
    return Refusal(413, f"The request is over the limit of {limit:,} bytes. Send it in parts.")


async def body_pieces(receive: Receive, limit: int) -> AsyncIterator[bytes]:
    size, more = 0, True
    while more:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise Refusal(400, "The request was cut short.")
        piece, more = message.get("body", b""), message.get("more_body", False)
        if (size := size + len(piece)) > limit:
            raise too_large(limit)
        yield piece


async def whole_body(receive: Receive) -> bytes:
    return b"".join([piece async for piece in body_pieces(receive, limits.REQUEST_BYTES)])


def parsed(kind: type[Body], body: bytes) -> Body:
    try:
        return kind.model_validate_json(body)
    except ValidationError as error:
        fault = error.errors(include_url=False, include_input=False)[0]
        example = json.dumps(kind.model_json_schema().get("examples", [{}])[0])
        hint = f" Send such as {example}." * (example != "{}")
        if fault["type"] == "json_invalid":
            raise Refusal(400, f"{fault['msg']}.{hint}") from None
        raise Refusal(
            413 if fault["type"] == "too_long" else 422, described(fault) + hint
        ) from None


def described(fault: Any) -> str:
    place = ".".join(str(part)[:40] for part in fault["loc"][:2]) or "The body"
    return f"{place}: {fault['msg'].removeprefix('Value error, ')}."


async def send_json(send: Send, status: int, body: bytes, *headers: tuple[bytes, bytes]) -> None:
    own = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body)), *headers]
    await send({"type": "http.response.start", "status": status, "headers": own})
    await send({"type": "http.response.body", "body": body})


def error_body(error: object) -> bytes:
    return json.dumps({"detail": str(error)}).encode()
