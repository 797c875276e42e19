"""The studio's addresses: the page, its actions, and levels' pictures."""

import io
import json
import mimetypes
from pathlib import Path
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from undertile.errors import UndertileError
from undertile.pictures.tiles import draw_level
from undertile.studio.actions import ACTIONS
from undertile.studio.shelf import GoneError
from undertile.studio.workshop import Workshop
from undertile.validation import validated

PAGE = Path(__file__).with_name("page")
LARGEST_REQUEST = 1_000_000


def application(workshop: Workshop) -> Starlette:
    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may say text/plain, and then no module loads.

    async def act(request: Request) -> Response:
        if (shape := ACTIONS.get(request.path_params["action"])) is None:
            raise HTTPException(404)
        action = validated(shape, await _body(request), "the request")
        # Unlike JSONResponse, this escapes the bytes of a file name that are not UTF-8.
        return Response(json.dumps(await run_in_threadpool(action.run, workshop)), media_type="application/json")

    def picture(request: Request) -> Response:
        # Over loopback, compressing takes ten times as long as sending.
        draw_level(workshop.shelf.get(request.path_params["key"]), workshop.folder.game).save(
            file := io.BytesIO(), "BMP"
        )
        return Response(file.getvalue(), media_type="image/bmp")

    def refusal(_: Request, error: Exception) -> Response:
        return PlainTextResponse(str(error).encode(errors="replace"), 410 if isinstance(error, GoneError) else 400)

    routes = [
        Route("/api/{action}", act, methods=["POST"]),
        Route("/pictures/{key}", picture),
        Mount("/", StaticFiles(directory=PAGE, html=True)),
    ]
    return Starlette(routes=routes, exception_handlers={UndertileError: refusal, OSError: refusal})


async def _body(request: Request) -> Any:
    """A form on another site cannot send this type."""
    if request.headers.get("content-type") != "application/json":
        raise HTTPException(415)
    if int(request.headers.get("content-length", LARGEST_REQUEST)) >= LARGEST_REQUEST:
        raise HTTPException(413)
    try:
        return await request.json()
    except (ValueError, RecursionError) as error:
        raise UndertileError("the request is not JSON") from error
