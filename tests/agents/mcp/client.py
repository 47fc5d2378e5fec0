"""The official MCP client, steered over standard input: a line names one of its methods, and a line answers.

Its arguments are the way to negotiate a version (`auto` or `legacy`), and the server's command or URL. For a URL,
`MCP_BEARER` is the token. `MCP_ROOT` is a folder to offer as a root, and `MCP_ANSWER` what it tells a server that asks.
"""

import asyncio
import json
import os
import sys

import httpx2
from mcp import Client, MCPError, StdioServerParameters, types
from mcp.client.streamable_http import streamable_http_client

progress = []


async def note_progress(done, total, message):
    progress.append([done, total, message])


async def roots(context):
    return types.ListRootsResult(roots=[types.Root(uri="file://" + os.environ["MCP_ROOT"])])


async def answer(context, params):
    return types.ElicitResult(action="accept", content=json.loads(os.environ["MCP_ANSWER"]))


def server():
    if not sys.argv[2].startswith("http://"):
        return StdioServerParameters(command=sys.argv[2], args=sys.argv[3:], env=dict(os.environ))
    headers = {"Authorization": "Bearer " + os.environ["MCP_BEARER"]}
    http = httpx2.AsyncClient(headers=headers, timeout=60, trust_env=False)
    return streamable_http_client(sys.argv[2], http_client=http)


async def perform(client, method, arguments):
    if method == "version":
        return client.protocol_version
    if method == "progress":
        return progress
    if method == "call_tool":
        progress.clear()
        result = await client.call_tool(*arguments, progress_callback=note_progress)
    elif method == "call_tool_and_listen":
        async with client.listen(tools_list_changed=True) as subscription:
            await client.call_tool(*arguments)
            return type(await anext(aiter(subscription))).__name__
    else:
        result = await getattr(client, method)(*arguments)
    return result.model_dump(mode="json", by_alias=True, exclude_none=True)


async def main() -> None:
    async with Client(
        server(),
        mode=sys.argv[1],
        read_timeout_seconds=60,
        list_roots_callback=roots if "MCP_ROOT" in os.environ else None,
        elicitation_callback=answer if "MCP_ANSWER" in os.environ else None,
    ) as client:
        while line := await asyncio.to_thread(sys.stdin.readline):
            method, *arguments = json.loads(line)
            try:
                print(json.dumps(await perform(client, method, arguments)), flush=True)
            except MCPError as error:
                print(json.dumps({"protocol_error": str(error)}), flush=True)


asyncio.run(main())
