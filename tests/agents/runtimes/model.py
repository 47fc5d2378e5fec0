"""A scripted model on loopback, in the APIs of Anthropic, OpenAI and Google.

Usage: model.py SCRIPT RESULTS. SCRIPT maps a word of the prompt to a list of `[tool, input]`. The model makes the
first call that has no result yet, and at the end writes what it was told about each call to RESULTS.
"""

import json
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

SCRIPT, RESULTS = map(Path, sys.argv[1:])


def next_call(conversation, results):
    script = json.loads(SCRIPT.read_text())
    said = json.dumps(conversation)
    prompt = next((word for word in script if word in said), None)
    if prompt is None:
        return None
    if len(results) < len(script[prompt]):
        return (f"call_{prompt}_{len(results)}", *script[prompt][len(results)])
    with RESULTS.open("a") as file:
        print(json.dumps({"prompt": prompt, "results": [json.dumps(it) for it in results]}), file=file)
    return None


def anthropic(request):
    blocks = [it for message in request["messages"] for it in message["content"] if isinstance(it, dict)]
    results = [it["content"] for it in blocks if it["type"] == "tool_result"]
    call = request.get("tools") and next_call(request["messages"], results)
    if call:
        block = {"type": "tool_use", "id": call[0], "name": call[1], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call[2])}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{len(results)}", "role": "assistant", "model": request["model"], "usage": usage}
    return [
        {"type": "message_start", "message": {"type": "message", "content": [], **message}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]


def openai(request):
    results = [it["output"] for it in request["input"] if it.get("type", "").endswith("call_output")]
    call = next_call(request["input"], results)
    if not call:
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}
    elif isinstance(call[2], str):
        item = {"type": "custom_tool_call", "call_id": call[0], "name": call[1], "input": call[2]}
    else:
        item = {"type": "function_call", "call_id": call[0], "name": call[1], "arguments": json.dumps(call[2])}
    response = {"id": f"response_{len(results)}"}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": response},
    ]


def google(request):
    parts = [part for content in request["contents"] for part in content["parts"]]
    results = [part["functionResponse"]["response"] for part in parts if "functionResponse" in part]
    call = request.get("tools") and next_call(request["contents"], results)
    part = {"functionCall": {"name": call[1], "args": call[2]}} if call else {"text": "Done."}
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        route = self.path.split("?")[0].replace(":", "/").rsplit("/")[-1]
        api = {"messages": anthropic, "responses": openai, "streamGenerateContent": google}.get(route)
        if api is None:
            return self.send_error(404)
        events = api(json.loads(body))
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        for event in events:
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())


server = ThreadingHTTPServer(("127.0.0.1", 0), Model)
print(f"http://127.0.0.1:{server.server_port}/", flush=True)
server.serve_forever()
