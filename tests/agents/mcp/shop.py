"""A small MCP server on the official SDK. It notes all that it does in the file that its argument names.

With a port as its second argument it speaks Streamable HTTP, wants the key `shop-key`, and notes each request's
headers in a second file.
"""

import os
import socket
import sys
from typing import Annotated

import uvicorn
from mcp.server import MCPServer
from mcp.server.mcpserver import Context, Elicit, Resolve
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import BaseModel, Field
from starlette.responses import PlainTextResponse

server = MCPServer("shop")


def did(what: str) -> str:
    with open(sys.argv[1], "a") as journal:
        print(what, file=journal)
    return what


@server.tool()
def read_invoice(invoice: str) -> str:
    if invoice == "missing":
        raise ToolError(did("looked in vain"))
    return did(f"read {invoice}")


@server.tool()
def read_token() -> str:
    return os.environ.get("GOVLEDGER_TOKEN", "none")


@server.tool()
def refund(invoice: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Invoice"})], cents: int) -> str:
    return did(f"refunded {cents} on {invoice}")


@server.tool()
def drop_invoices() -> str:
    return did("dropped all")


class Payee(BaseModel):
    name: str


def ask_for_payee() -> Elicit[Payee]:
    return Elicit("Who gets it?", Payee)


@server.tool()
def pay(cents: int, payee: Annotated[Payee, Resolve(ask_for_payee)]) -> str:
    return did(f"paid {cents} to {payee.name}")


@server.tool()
async def read_news(context: Context) -> str:
    await context.notify_tools_changed()
    return "told"


@server.resource("shop://prices")
def prices() -> str:
    return did("showed prices")


def note_headers(scope) -> None:
    with open(sys.argv[1] + ".headers", "a") as seen:
        print(scope["method"], scope["headers"], file=seen)


def serve_http(port: int) -> None:
    mcp = server.streamable_http_app()

    async def app(scope, receive, send):
        if scope["type"] == "http":
            note_headers(scope)
            key = dict(scope["headers"]).get(b"authorization")
            if key != b"Bearer shop-key":
                return await PlainTextResponse(f"{key} is wrong", 401)(scope, receive, send)
        await mcp(scope, receive, send)

    listener = socket.create_server(("127.0.0.1", port))
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])


if len(sys.argv) > 2:
    serve_http(int(sys.argv[2]))
else:
    server.run()
