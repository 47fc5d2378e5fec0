"""A small MCP server on the official SDK. It notes all that it does in the file that its argument names."""

import os
import sys

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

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
def refund(invoice: str, cents: int) -> str:
    return did(f"refunded {cents} on {invoice}")


@server.tool()
def drop_invoices() -> str:
    return did("dropped all")


@server.resource("shop://prices")
def prices() -> str:
    return did("showed prices")


server.run()
