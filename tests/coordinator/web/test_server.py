"""Who the server answers, and what it says to a bad request."""

import socket
from urllib.parse import urlsplit

import httpx2
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.coordinator.web.conftest import REWRITE


def test_only_its_own_page_with_the_token_is_answered(shop, serve):
    address = urlsplit(serve(shop).address)
    own, token = f"http://{address.netloc}", address.query

    def code(path, **headers):
        return httpx2.get(own + path, headers=headers, trust_env=False).status_code

    assert address.hostname == "127.0.0.1"
    assert code(f"/?{token}") == code(f"/api/runs?{token}", origin=own) == 200
    assert code("/") == code("/api/runs") == code("/api/runs?token=é") == 403
    assert code(f"/api/runs?{token}", host="localhost.example.invalid") == 403
    assert code(f"/api/runs?{token}", origin="http://127.0.0.1:1") == 403
    assert code("/assets/page.js") == 200
    assert code("/assets/%2e%2e/%2e%2e/access.py") == code("/assets/%2e%2e/api/runs") == 404
    for query, origin in (("", own), (token, "http://example.invalid")):
        with pytest.raises(InvalidStatus, match="403"):
            connect(f"ws://{address.netloc}/api/runs/x/after/0?{query}", origin=origin, proxy=None)


def test_a_bad_request_is_told_why_and_changes_nothing(shop, serve):
    run = shop.run([REWRITE])["run"]
    address = serve(shop).address

    def refusal(path, body):
        answer = httpx2.post(address.replace("/?", f"/api{path}?"), json=body, trust_env=False)
        assert answer.status_code == 409
        return answer.text

    assert "There is no run" in refusal("/runs/none/undo", "")
    assert "not understood" in refusal(f"/runs/{run}/apply", {})
    assert "must name the tree" in refusal(f"/runs/{run}/apply", {"commit": ""})
    assert "no longer" in refusal(f"/runs/{run}/approve", {"commit": "0" * 40})
    assert "no longer" in refusal(f"/runs/{run}/decide", {"commit": "0" * 40})
    assert "'port:a'" in refusal(f"/runs/{run}/decide", {"commit": "", "only": ["port:aa"]})
    assert "not under way" in refusal(f"/runs/{run}/stop", "")
    assert "not understood" in refusal("/errands", {"command": "clean"})
    assert shop("apply").returncode == 0


def test_nothing_is_applied_while_a_rejection_waits_for_the_gate(shop, serve):
    run = shop.run([REWRITE])["run"]
    draft = serve(shop).address.replace("/?", f"/api/runs/{run}/draft?")

    httpx2.post(draft, json={"rejected": {"files": ["a/m.py"]}}, trust_env=False)
    refused = shop("apply")
    httpx2.post(draft, json={}, trust_env=False)

    assert (refused.returncode, "have not been gated" in refused.stderr) == (2, True)
    assert shop("apply").returncode == 0


def test_a_restarted_server_has_a_new_port_and_takes_no_earlier_token(shop, serve):
    first = serve(shop)
    first.kill()
    old, new = urlsplit(first.address), urlsplit(serve(shop).address)

    def get(port, path):
        return httpx2.get(f"http://127.0.0.1:{port}{path}", trust_env=False)

    assert new.port != old.port
    assert [get(port, f"/?{old.query}").status_code for port in (old.port, new.port)] == [403, 403]
    notice, key = get(old.port, "/moved"), get(new.port, f"/api/home?{new.query}").json()["key"]
    assert notice.json()["port"] == new.port
    assert new.query.removeprefix("token=") not in notice.text and key not in notice.text


def test_a_port_that_is_taken_is_refused(shop):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = shop("ui", "--no-open", "--port", str(port))
    assert (done.returncode, f"Port {port}" in done.stderr) == (2, True)
