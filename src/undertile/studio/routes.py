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
from undertile.levels.game import Game, Tiles
from undertile.levels.level import Level
from undertile.pictures.tiles import draw_level
from undertile.studio import actions, setup
from undertile.studio.shelf import GoneError
from undertile.studio.workshop import Workshop
from undertile.validation import validated

PAGE = Path(__file__).with_name("page")
LARGEST_REQUEST = 1_000_000
ACTIONS = {action.__name__.lower(): action for action in (*actions.ACTIONS, *setup.ACTIONS)}


def application(workshop: Workshop) -> Starlette:
    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may say text/plain, and then no module loads.

    async def act(request: Request) -> Response:
        if (shape := ACTIONS.get(request.path_params["action"])) is None:
            raise HTTPException(404)
        action = validated(shape, await _body(request), "the request")
        # Unlike JSONResponse, this escapes the bytes of a file name that are not UTF-8.
        return Response(json.dumps(await run_in_threadpool(action.run, workshop)), media_type="application/json")

    def picture(request: Request) -> Response:
        return _image(workshop.shelf.get(request.path_params["key"]), workshop.folder.game)

    def swatch(request: Request) -> Response:
        wanted = request.path_params["kind"], request.query_params.get("name")
        if not (sample := next((each.sample for each in workshop.palette if (each.kind, each.name) == wanted), None)):
            raise HTTPException(404)
        game = workshop.folder.game
        # Alone, a tile would be the commonest, and so be taken for the sky.
        return _image(sample, Game(Tiles(empty=game.tiles.empty or "sky"), art=game.art))

    def refusal(_: Request, error: Exception) -> Response:
        return PlainTextResponse(str(error).encode(errors="replace"), 410 if isinstance(error, GoneError) else 400)

    routes = [
        Route("/api/{action}", act, methods=["POST"]),
        Route("/pictures/{key}", picture),
        Route("/swatches/{kind}", swatch),
        Mount("/", StaticFiles(directory=PAGE, html=True)),
    ]
    return Starlette(routes=routes, exception_handlers={UndertileError: refusal, OSError: refusal})


def _image(level: Level, game: Game) -> Response:
    draw_level(level, game).save(file := io.BytesIO(), "BMP")  # Compressing takes ten times as long as sending.
    return Response(file.getvalue(), media_type="image/bmp")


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
