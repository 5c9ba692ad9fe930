"""A scripted OpenAI-compatible server on loopback. It tests plumbing, not a model's skill.

    with ModelServer(lambda request: calls(("edit", {...}))) as server:
        env = server.env   # OPENAI_BASE_URL, OPENAI_API_KEY and SHIPPIES_MODEL

A script is a function of a `Request`, or a list of answers whose last one repeats. An answer is
text, `calls(...)`, `Says`, `error(...)` or `Raw`. The server refuses what real ones refuse: a wrong
key, a call with no answer, repeated ids, and broken arguments in the history.
"""

import json
import sys
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "made-up-key-for-the-scripted-model"


@dataclass
class Request:
    path: str
    headers: dict
    body: dict
    size: int
    """Bytes in the body."""

    @property
    def messages(self):
        return self.body.get("messages") or self.body["input"]

    @property
    def text(self):
        """All that the model would read, less the tools."""
        return "\n".join(m.get("content") or m.get("output") or "" for m in self.messages)

    @property
    def last(self):
        return self.messages[-1].get("content") or self.messages[-1].get("output")

    @property
    def tools(self):
        return [tool.get("function", tool)["name"] for tool in self.body.get("tools", ())]

    @property
    def cap(self):
        names = ("max_tokens", "max_completion_tokens", "max_output_tokens")
        return next((self.body[name] for name in names if name in self.body), sys.maxsize)


@dataclass
class Says:
    text: str | None = None
    calls: tuple = ()
    """Pairs of a name and its arguments, which are sent as they are if they are a string."""
    finish: str | None = None
    ids: tuple = ()
    message: dict = field(default_factory=dict)
    """More keys for the message, such as `reasoning`."""
    body: dict = field(default_factory=dict)
    """Keys that replace the body's own, such as `usage`."""


@dataclass
class Raw:
    status: int
    body: dict | bytes
    headers: dict = field(default_factory=dict)


def calls(*pairs, **more):
    return Says(calls=pairs, **more)


def error(status, message, headers=None, **fields):
    return Raw(status, {"error": {"message": message, **fields}}, headers or {})


class ModelServer(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, script, delay=0.0):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.delay = script, delay
        self.requests = []
        self.pages = {}
        """What a GET of each path gives."""
        self.most_at_once = 0
        self._under_way = 0
        self._lock = threading.Lock()
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.env = {
            "OPENAI_BASE_URL": self.url,
            "OPENAI_API_KEY": KEY,
            "SHIPPIES_MODEL": "scripted",
        }

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):  # A client may hang up.
            super().handle_error(request, client_address)

    def answer(self, request):
        with self._lock:
            number = len(self.requests)
            self.requests.append(request)
            self._under_way += 1
            self.most_at_once = max(self.most_at_once, self._under_way)
        try:
            time.sleep(self.delay)
            script = self.script
            said = _refusal(request) or (
                script(request) if callable(script) else script[min(number, len(script) - 1)]
            )
        finally:
            with self._lock:
                self._under_way -= 1
        if isinstance(said, Raw):
            return said
        said = Says(said) if isinstance(said, str) else said
        build = _response if request.path.endswith("/responses") else _completion
        return Raw(200, build(said, request, number) | said.body)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        page = self.server.pages.get(self.path)
        self._send(Raw(200, page) if page else error(404, "Not found"))

    def do_POST(self):
        data = self.rfile.read(int(self.headers["Content-Length"]))
        headers = {name.lower(): value for name, value in self.headers.items()}
        self._send(self.server.answer(Request(self.path, headers, json.loads(data), len(data))))

    def _send(self, raw):
        body = raw.body if isinstance(raw.body, bytes) else json.dumps(raw.body).encode()
        self.send_response(raw.status)
        usual = {"Content-Type": "application/json", "Content-Length": len(body)}
        for name, value in (usual | raw.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def _refusal(request):
    if request.path not in ("/v1/chat/completions", "/v1/responses"):
        return error(404, "Not found")
    if (given := request.headers.get("authorization", "").removeprefix("Bearer ")) != KEY:
        return error(401, f"Incorrect API key provided: {given}", code="invalid_api_key")
    seen, waiting = set(), set()
    for message in request.messages:
        if unknown := {"aside", "items"} & message.keys():
            return error(400, f"Unknown parameter: {unknown}")
        if answered := message.get("tool_call_id") or ("output" in message and message["call_id"]):
            if answered not in waiting:
                return error(400, "This message answers no call.")
            waiting.remove(answered)
            continue
        is_call = message.get("type") == "function_call"
        if waiting and not is_call:
            break
        made = [{"id": message["call_id"], "function": message}] if is_call else []
        for call in message.get("tool_calls", made):
            if not call["id"] or call["id"] in seen:
                return error(400, "The id of each call must be unique.")
            try:
                json.loads(call["function"]["arguments"])
            except ValueError:
                return error(400, "Unterminated string in arguments")
            seen.add(call["id"])
            waiting.add(call["id"])
    return error(400, "Each call must be followed by its answer.") if waiting else None


def _calls(said, number):
    for place, (name, arguments) in enumerate(said.calls):
        text = arguments if isinstance(arguments, str) else json.dumps(arguments)
        yield said.ids[place] if said.ids else f"call_{number}_{place}", name, text


def _tokens(said, request):
    return request.size // 4, min(request.cap, len(f"{said.text}{said.calls}") // 4 + 1)


def _completion(said, request, number):
    made = [
        {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}
        for call_id, name, arguments in _calls(said, number)
    ]
    message = {"role": "assistant", "content": said.text} | ({"tool_calls": made} if made else {})
    finish = said.finish or ("tool_calls" if made else "stop")
    sent, written = _tokens(said, request)
    return {
        "id": f"chatcmpl-{number}",
        "object": "chat.completion",
        "created": 0,
        "model": request.body["model"],
        "choices": [{"index": 0, "message": message | said.message, "finish_reason": finish}],
        "usage": {
            "prompt_tokens": sent,
            "completion_tokens": written,
            "total_tokens": sent + written,
        },
    }


def _response(said, request, number):
    thought = {"type": "reasoning", "id": f"rs_{number}", "summary": [], "encrypted_content": "gAA"}
    output = [thought]
    if said.text:
        content = [{"type": "output_text", "text": said.text, "annotations": []}]
        output.append({"type": "message", "role": "assistant", "content": content})
    output += [
        {"type": "function_call", "call_id": call_id, "name": name, "arguments": arguments}
        for call_id, name, arguments in _calls(said, number)
    ]
    sent, written = _tokens(said, request)
    return {
        "id": f"resp_{number}",
        "object": "response",
        "status": "incomplete" if said.finish == "length" else "completed",
        "error": None,
        "output": output,
        "usage": {"input_tokens": sent, "output_tokens": written},
    }
