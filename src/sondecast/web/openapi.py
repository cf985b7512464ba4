"""The OpenAPI document, with schemas from the msgspec types that the routes answer with."""

from typing import Any

import msgspec
from fastapi import FastAPI

Responses = dict[int | str, dict[str, Any]]

_REFERENCE = "#/components/schemas/{name}"
_ANSWERS: list[type] = []
SVG: Responses = {200: {"content": {"image/svg+xml": {}}}}


class Refusal(msgspec.Struct):
    """What went wrong and, where one is to blame, in which parameter."""

    error: str
    parameter: str | None = None


def answers(kind: type) -> Responses:
    """For a route's ``responses``."""
    _ANSWERS.append(kind)
    schema = {"x-answer": len(_ANSWERS) - 1}
    return {200: {"content": {"application/json": {"schema": schema}}}}


class DescribedApp(FastAPI):
    def openapi(self) -> dict[str, Any]:
        document = super().openapi()
        (*references, refusal), schemas = msgspec.json.schema_components(
            [*_ANSWERS, Refusal], ref_template=_REFERENCE
        )
        known = document.setdefault("components", {}).setdefault("schemas", {})
        known |= schemas
        for name in ("HTTPValidationError", "ValidationError"):
            known.pop(name, None)
        for path in document["paths"].values():
            responses = path["get"]["responses"]
            if responses.pop("422", None):
                content = {"application/json": {"schema": refusal}}
                responses["4XX"] = {"description": "A bad parameter, by name", "content": content}
            body = responses["200"].get("content", {}).get("application/json", {})
            if "x-answer" in body.get("schema", {}):
                body["schema"] = references[body["schema"]["x-answer"]]
        return document
