"""Keeping other sites out. Any page in the designer's browser can send requests to a loopback port."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HEADERS = {
    "content-security-policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "cache-control": "no-store",
}


def guarded(app: ASGIApp, port: int) -> ASGIApp:
    hosts = {f"{name}:{port}".removesuffix(":80") for name in ("127.0.0.1", "localhost")}

    def is_ours(headers: Headers, path: str) -> bool:
        own_origin = f"http://{headers.get('host')}"
        return (
            headers.get("host") in hosts
            and headers.get("origin", own_origin) == own_origin
            # An <img> sends no Origin. A link from elsewhere may open the page, and nothing else.
            and (headers.get("sec-fetch-site", "none") in ("same-origin", "none") or path == "/")
        )

    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        ours = is_ours(Headers(scope=scope), scope["path"])
        answer = app if ours else PlainTextResponse("The studio answers only its own page.", 403)
        await answer(scope, receive, send_with_headers)

    return guard
