"""The official MCP client, steered over standard input: a line names one of its methods, and a line answers.

Its arguments are the way to negotiate a version (`auto` or `legacy`), and the server's command.
"""

import asyncio
import json
import os
import sys

from mcp import Client, MCPError, StdioServerParameters


async def main() -> None:
    server = StdioServerParameters(command=sys.argv[2], args=sys.argv[3:], env=dict(os.environ))
    async with Client(server, mode=sys.argv[1], read_timeout_seconds=60) as client:
        while line := await asyncio.to_thread(sys.stdin.readline):
            method, *arguments = json.loads(line)
            try:
                result = await getattr(client, method)(*arguments)
                print(result.model_dump_json(by_alias=True, exclude_none=True), flush=True)
            except MCPError as error:
                print(json.dumps({"protocol_error": str(error)}), flush=True)


asyncio.run(main())
