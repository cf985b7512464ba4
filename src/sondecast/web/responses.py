"""Answers that a client need not download twice, and refusals that name their cause."""

from hashlib import blake2b

import msgspec
from fastapi import HTTPException, Request, Response

REVALIDATE = "no-cache"
FOR_EVER = "public, max-age=31536000, immutable"


def is_held(request: Request, tag: str) -> bool:
    """Whether the client has this version already. A proxy that compresses weakens the tag."""
    held = {
        each.strip().removeprefix("W/")
        for each in request.headers.get("if-none-match", "").split(",")
    }
    return bool(held & {tag.removeprefix("W/"), "*"})


def cached(request: Request, content: bytes, media_type: str, cache: str = REVALIDATE) -> Response:
    tag = f'W/"{blake2b(content, digest_size=12).hexdigest()}"'
    headers = {"ETag": tag, "Cache-Control": cache}
    if is_held(request, tag):
        return Response(status_code=304, headers=headers)
    return Response(content, media_type=media_type, headers=headers)


def as_json(request: Request, document: object, cache: str = REVALIDATE) -> Response:
    """For anything that msgspec encodes."""
    return cached(request, msgspec.json.encode(document), "application/json", cache)


def refusal(parameter: str, reason: object, status: int = 400) -> HTTPException:
    """The client gets ``{"error": "PARAMETER: REASON", "parameter": "PARAMETER"}``."""
    return HTTPException(status, {"error": f"{parameter}: {reason}", "parameter": parameter})
