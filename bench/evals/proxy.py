"""Stands between a tool and the endpoint, holds it to the terms, and keeps what they say."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx2

from bench.evals.records import Exchange, Terms, append

CAPS = ("max_tokens", "max_completion_tokens", "max_output_tokens")
SAMPLING = ("temperature", "top_p", "top_k", "n", "seed", "frequency_penalty", "presence_penalty")
REPLY_SECONDS = 3600
SPENT = {"error": {"message": "No request is left in this evaluation.", "code": "requests_spent"}}


def held_to(terms: Terms, request: dict) -> dict:
    """The request with the terms' model and sampling, and a reply no longer than their cap."""
    cap = next((name for name in CAPS if name in request), None)
    cap = cap or ("max_tokens" if "messages" in request else "max_output_tokens")
    held = {key: value for key, value in request.items() if key not in SAMPLING}
    held[cap] = min(request.get(cap) or terms.reply_tokens, terms.reply_tokens)
    if terms.temperature is not None:
        held["temperature"] = terms.temperature
    return held | {"model": terms.model}


class Proxy(ThreadingHTTPServer):
    """Only a request that is answered counts. The tool never sees the endpoint's key."""

    def __init__(self, endpoint: str, key: str, terms: Terms, log: Path):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.endpoint, self.key, self.terms, self.log = endpoint.rstrip("/"), key, terms, log
        self.address = f"127.0.0.1:{self.server_port}"
        self.exchanges: list[Exchange] = []
        self._left = threading.Semaphore(terms.requests)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    @property
    def answered(self) -> list[Exchange]:
        return [exchange for exchange in self.exchanges if exchange.status == 200]

    def tokens(self, *names: str) -> int:
        usages = (exchange.reply.get("usage") or {} for exchange in self.answered)
        return sum(usage.get(name, 0) for usage in usages for name in names)

    def answer(self, path: str, request: dict) -> tuple[int, dict]:
        if not self._left.acquire(blocking=False):
            return 400, SPENT  # Every tool takes a 400 as final, and keeps what it has.
        request, started = held_to(self.terms, request), time.perf_counter()
        status, reply = self._forward(path, request)
        if status != 200:
            self._left.release()
            reply = json.loads(json.dumps(reply).replace(self.key, "[masked]"))
        self.exchanges.append(
            done := Exchange(request, reply, status, time.perf_counter() - started)
        )
        append(self.log, done)
        return status, reply

    def _forward(self, path: str, request: dict) -> tuple[int, dict]:
        url, key = self.endpoint + path.removeprefix("/v1"), {"Authorization": f"Bearer {self.key}"}
        try:
            response = httpx2.post(url, json=request, headers=key, timeout=REPLY_SECONDS)
            return response.status_code, response.json()
        except (httpx2.HTTPError, ValueError) as error:
            return 502, {"error": {"message": f"{self.endpoint} did not answer: {error}"}}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path in ("/v1/chat/completions", "/v1/responses"):
            status, reply = self.server.answer(self.path, request)
        else:
            status, reply = 404, {"error": {"message": "Not found"}}
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body := json.dumps(reply).encode())))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
