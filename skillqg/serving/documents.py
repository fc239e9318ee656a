"""The routes for documents in, and exports out."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from skillqg.corpus.documents import INPUT_SUFFIXES
from skillqg.export.catalogue import FORMATS, export_bytes
from skillqg.serving import limits, schemas
from skillqg.serving.graph import Graph
from skillqg.serving.uploads import UploadReader

_A_FILE = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
FileName = Annotated[
    str, Query(max_length=255, description="Its ending tells the format.", examples=["notes.txt"])
]


def document_routes(graph: Graph) -> APIRouter:
    router, reader = APIRouter(tags=["Documents"]), UploadReader()

    @router.get("/info")
    async def info() -> schemas.Info:
        """What can be uploaded, and exported."""
        formats = [
            schemas.ExportFormat(name=name, label=each.label, audience=each.audience)
            for name, each in FORMATS.items()
        ]
        return schemas.Info(
            formats=formats, suffixes=list(INPUT_SUFFIXES), max_upload_bytes=limits.LARGE_BODY_BYTES
        )

    @router.post("/passages", openapi_extra={"requestBody": {"required": True, "content": _A_FILE}})
    async def passages(name: FileName, request: Request) -> schemas.Passages:
        """The passages of the file that is the body, as `skillqg generate` would read it."""
        documents, tally = await reader.read(name, await request.body())
        found = await graph.cut(documents, tally)
        tally.processed = len(found)
        return schemas.Passages(
            passages=list(map(schemas.CutPassage.of, found)), summary=schemas.Summary.of(tally)
        )

    @router.post("/export", response_class=Response, responses={200: {"content": {"*/*": {}}}})
    async def export(request: schemas.ExportRequest) -> Response:
        """Records as a file to download."""
        questions = [record.as_question() for record in request.questions]
        download = await asyncio.to_thread(export_bytes, questions, request.format, request.title)
        disposition = f'attachment; filename="{download.filename}"'
        return Response(
            download.content, 200, {"Content-Disposition": disposition}, download.media_type
        )

    return router
