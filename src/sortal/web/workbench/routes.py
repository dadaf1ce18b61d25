"""The routes that the page calls. They are not part of the API, and may change."""

import io
import json
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal

from anyio import to_thread
from fastapi import APIRouter, Depends, Request, Response

from sortal.base import limits
from sortal.base.errors import InputError, OptionError
from sortal.base.wording import shortened
from sortal.classifier.classifier import Classifier
from sortal.classifier.predictions import Batch, Layout, write_predictions
from sortal.corpus.documents import one_document
from sortal.corpus.reading import read_batches
from sortal.corpus.writing import TABLE_FORMATS, write_table
from sortal.web.exchange import Body, Refusal, body_pieces, parsed, whole_body
from sortal.web.guard import UPLOAD_PATH
from sortal.web.schemas import Label, Strict
from sortal.web.workbench import publishing, views
from sortal.web.workbench.bench import Workbench
from sortal.web.workbench.review import Review

Which = Literal["served", "candidate"]

_MOST_NOTES, _LONGEST_NOTE = 5, 240  # since a proxy refuses long headers


class _Trial(Strict):
    text: dict[str, str]
    model: Which
    label: Label | None = None


class _Decision(Strict):
    document: int | dict[str, str]
    labels: list[Label] | None
    key: int | None = None


class _Undo(Strict):
    decision: int


class _Selection(Strict):
    label: Label
    kind: Literal["right", "missed", "extra", "wrong", "all", "confused"]
    given: Label | None = None
    start: int = 0


class _Question(Strict):
    label: Label
    row: int | None = None


class _Rules(Strict):
    text: str


class _Publication(Strict):
    candidate: str
    force: bool = False


def _body(kind: type[Body]) -> Any:
    async def read(request: Request) -> Body:
        # A form on another site cannot send this type, even from a browser that names no origin.
        if request.headers.get("content-type", "").partition(";")[0] != "application/json":
            raise Refusal(415, "Send application/json.")
        return parsed(kind, await whole_body(request.receive))

    return Depends(read)


def _json(value: Any) -> Response:
    """Without the framework's encoder, which is slow on the queue's many pieces."""
    return Response(json.dumps(value), media_type="application/json")


def workbench_routes(bench: Workbench) -> APIRouter:
    router = APIRouter(include_in_schema=False)

    def review() -> Review:
        if not bench.review:
            raise Refusal(409, bench.fault or "The first candidate is still being trained.")
        return bench.review

    def classifier_of(which: Which) -> Classifier:
        if which == "served":
            return bench.served.service.classifier
        if not (classifier := review().classifier):
            raise Refusal(409, "There is no candidate yet.")
        return classifier

    @router.get("/")
    def page() -> Response:
        return Response(
            (files("sortal.web") / "static" / "index.html").read_bytes(), media_type="text/html"
        )

    @router.get("/workbench/state")
    def state() -> Response:
        bench.wanted.set()
        return _json(views.state(bench))

    @router.post("/workbench/try")
    def trial(given: Annotated[_Trial, _body(_Trial)]) -> Response:
        model = classifier_of(given.model).model
        document = one_document(dict.fromkeys(model.fields, "") | given.text, model.fields)
        return _json(views.trial(model, document, given.label))

    @router.post(UPLOAD_PATH)
    async def label_file(request: Request, name: str, model: Which) -> Response:
        classifier = classifier_of(model)
        with TemporaryDirectory(prefix="sortal-") as folder:
            # Only the ending is taken from the client's name.
            endings = [
                e for e in PurePosixPath(name).suffixes[-2:] if e[1:].isalnum() and len(e) < 9
            ]
            with (path := Path(folder, "upload" + "".join(endings))).open("wb") as file:
                async for piece in body_pieces(request.receive, limits.UPLOAD_BYTES):
                    file.write(piece)
            try:
                return await to_thread.run_sync(_labelled_file, classifier, path, name)
            except (InputError, OptionError) as error:
                raise InputError(str(error).replace(str(path), name)) from None

    @router.get("/workbench/queue")
    def queue(only: str = "") -> Response:
        return _json(views.queue(bench, only))

    @router.get("/workbench/document")
    def document(row: int) -> Response:
        return _json(views.item(bench, bench.row(row), bench.labels()[row]))

    @router.post("/workbench/decide")
    def decide(given: Annotated[_Decision, _body(_Decision)]) -> Response:
        return _json({"decision": bench.decide(given.document, given.labels, given.key)})

    @router.post("/workbench/undo")
    def undo(given: Annotated[_Undo, _body(_Undo)]) -> Response:
        row = bench.undo(given.decision)
        return _json(views.item(bench, row, bench.labels()[row]))

    @router.post("/workbench/several-labels")
    def several_labels(_: Annotated[Strict, _body(Strict)]) -> Response:
        bench.allow_several_labels()
        return _json({})

    @router.get("/workbench/labels.csv")
    def export() -> Response:
        write_table([views.exported(bench)], file := io.BytesIO(), "csv")
        return Response(file.getvalue(), media_type="text/csv")

    @router.get("/workbench/quality")
    def quality() -> Response:
        return _json(views.quality(review()))

    @router.post("/workbench/documents")
    def documents(given: Annotated[_Selection, _body(_Selection)]) -> Response:
        rows = (own := review()).rows_where(given.label, given.given, given.kind)
        shown = rows[given.start : given.start + views.PAGE]
        return _json({"count": len(rows), "documents": views.listed(bench, own, shown)})

    @router.post("/workbench/advice")
    def advice(given: Annotated[_Question, _body(_Question)]) -> Response:
        return _json(views.advice(review(), given.label, given.row))

    @router.post("/workbench/preview")
    def preview(given: Annotated[_Rules, _body(_Rules)]) -> Response:
        rules = bench.checked_rules(given.text)
        return _json(views.preview(bench, review(), rules))

    @router.post("/workbench/rules")
    def save_rules(given: Annotated[_Rules, _body(_Rules)]) -> Response:
        bench.save_rules(given.text)
        return _json({})

    @router.post("/workbench/publish")
    def publish(given: Annotated[_Publication, _body(_Publication)]) -> Response:
        found = (outcome := publishing.publish(bench, given.candidate, given.force)).check
        check = found and found.to_dict() | {"moved": [each["change"] for each in found.moved]}
        return _json(outcome._asdict() | {"check": check})

    return router


def _labelled_file(classifier: Classifier, path: Path, name: str) -> Response:
    """In the format that it came in, or else as CSV. The reader's notes go in a header."""
    ending, file, notes = path.suffix[1:].lower(), io.BytesIO(), list[str]()
    format = ending if ending in TABLE_FORMATS else "csv"

    def batches() -> Iterator[Batch]:
        for own in read_batches(path, like=classifier):
            notes.extend(
                shortened(note.replace(str(path), name), _LONGEST_NOTE) for note in own.notes
            )
            yield Batch(own.ids, own.fields, own.frame)

    write_predictions(classifier, batches(), file, Layout(format))
    headers = {"x-format": format, "x-notes": json.dumps(notes[:_MOST_NOTES])}
    return Response(file.getvalue(), media_type="application/octet-stream", headers=headers)
