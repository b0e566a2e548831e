"""The Messages API on loopback, as far as the client needs it."""

from __future__ import annotations

import contextlib
import json
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Callable

from harness.request import Request
from harness.script import ApiError, Stall


class Server(ThreadingHTTPServer):
    request_queue_size = 128  # A wave of workers connects at once.

    def __init__(self, answer: Callable[[Request], dict[str, Any] | ApiError | Stall]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer = answer
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def close(self) -> None:
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    server: Server

    def do_POST(self) -> None:
        length = int(self.headers["content-length"])
        body = self.rfile.read(length)
        if len(body) < length or self.path.split("?")[0] != "/v1/messages":
            self._refuse(ApiError(404, "Not found."))
            return
        ids = self.headers["x-claude-code-session-id"], self.headers["x-claude-code-agent-id"]
        request = Request(*ids, json.loads(body))
        reply = self.server.answer(request)
        if isinstance(reply, Stall):
            self.server.closing.wait()
        elif isinstance(reply, ApiError):
            self._refuse(reply)
        elif request.body.get("stream"):
            events = (f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in _events(reply))
            self._send(200, "text/event-stream", "".join(events))
        else:
            self._send(200, "application/json", json.dumps(reply))

    def _refuse(self, error: ApiError) -> None:
        body = {"type": "error", "error": {"type": "api_error", "message": error.message}}
        self._send(error.status, "application/json", json.dumps(body))

    def _send(self, status: int, content_type: str, body: str) -> None:
        with contextlib.suppress(ConnectionError):  # Tests kill the client.
            self.send_response(status)
            self.send_header("content-type", content_type)
            self.end_headers()
            self.wfile.write(body.encode())

    def log_message(self, *args: Any) -> None:
        pass


def _events(message: dict[str, Any]) -> Iterator[dict[str, Any]]:
    # As in the real API, the count of output tokens is final only in the last event.
    usage = {**message["usage"], "output_tokens": 1}
    start = {**message, "content": [], "stop_reason": None, "usage": usage}
    yield {"type": "message_start", "message": start}
    for index, block in enumerate(message["content"]):
        if block["type"] == "text":
            empty, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            empty = {"input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield {"type": "content_block_start", "index": index, "content_block": {**block, **empty}}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    end = {"stop_reason": message["stop_reason"]}
    yield {"type": "message_delta", "delta": end, "usage": message["usage"]}
    yield {"type": "message_stop"}
