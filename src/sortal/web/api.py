"""The routes that programs call."""

from collections.abc import Callable
from typing import Any

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.types import Receive, Scope, Send

from sortal.classifier.description import describe
from sortal.web import schemas
from sortal.web.exchange import Refusal, parsed, send_json, whole_body
from sortal.web.served import ServedModel
from sortal.web.workbench.journal import Journal
from sortal.web.workbench.pool import checked_labels

# A smaller request takes less time than handing it to a thread would.
_QUICK_BYTES, _QUICK_TEXTS = 20_000, 16
_FAULTS: dict[int | str, dict[str, Any]] = {"4XX": {"model": schemas.Fault}}


class Predicting:
    """POST /v1/predict, as a bare ASGI application."""

    def __init__(self, served: ServedModel) -> None:
        # Large batches take turns, and so never hold up a request that is merely not tiny.
        self._served, self._large, self._middling = served, CapacityLimiter(1), CapacityLimiter(4)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await send_json(send, 200, await self.answer(await whole_body(receive)))

    async def answer(self, body: bytes) -> bytes:
        service = self._served.service
        if len(body) <= _QUICK_BYTES:
            request = parsed(schemas.Texts, body)
            if service.is_quick and len(request.texts) <= _QUICK_TEXTS:
                return _results(service.predict, request)
        return await to_thread.run_sync(
            lambda: _results(service.predict, parsed(schemas.Texts, body)),
            limiter=self._middling if len(body) <= _QUICK_BYTES else self._large,
        )


def _results(answer: Callable[..., str], request: schemas.Texts) -> bytes:
    ids = request.ids or range(len(request.texts))
    return f'{{"results": [{answer(request.texts, ids, request.top)}]}}'.encode()


def api_routes(
    served: ServedModel, predicting: Predicting, journal: Journal, on_feedback: Callable[[], None]
) -> APIRouter:
    router = APIRouter(responses=_FAULTS)

    @router.post(
        "/v1/predict", response_model=schemas.Results, openapi_extra=schemas.takes(schemas.Texts)
    )
    async def predict(request: Request) -> Response:
        """One result for each text, in order."""
        return Response(
            await predicting.answer(await whole_body(request.receive)),
            media_type="application/json",
        )

    @router.post(
        "/v1/explain",
        response_model=schemas.ExplainedResults,
        openapi_extra=schemas.takes(schemas.FewTexts),
    )
    async def explain(request: Request) -> Response:
        """The same results, each with the terms and rules behind its first label."""
        body, service = await whole_body(request.receive), served.service
        answer = await to_thread.run_sync(
            lambda: _results(service.explain, parsed(schemas.FewTexts, body))
        )
        return Response(answer, media_type="application/json")

    @router.post("/v1/feedback", openapi_extra=schemas.takes(schemas.Feedback))
    async def feedback(request: Request) -> schemas.Receipt:
        """Store a text's right labels, for the workbench's next candidate. The model stays."""
        given, service = parsed(schemas.Feedback, await whole_body(request.receive)), served.service
        model, document = service.model, service.documents([given.text])
        if document.blank()[0]:
            raise Refusal(422, "text: it is empty, so there is nothing to learn from.")
        labels = checked_labels(given.labels, model.routing.labels, model.decider.multilabel)
        fields = dict(zip(document.fields, document.parts(), strict=True))
        number = await to_thread.run_sync(journal.decide, fields, labels, "feedback")
        await to_thread.run_sync(on_feedback)
        return schemas.Receipt(decision=number)

    @router.get("/v1/model")
    def model() -> dict[str, Any]:
        """The model in service, as `sortal info --json` describes it."""
        return describe(served.service.model)

    @router.get("/health")
    async def health(request: Request) -> dict[str, Any]:
        """`fault` says why a replaced model file was refused. Only `status` needs no token."""
        if not request.scope.get("trusted", True):
            return {"status": "ok"}
        model_id = served.current.model.id if served.current else None
        return {"status": "ok", "model_id": model_id, "fault": served.fault}

    @router.get("/metrics", response_class=Response)
    def metrics() -> Response:
        """In Prometheus' text format."""
        return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)

    return router
