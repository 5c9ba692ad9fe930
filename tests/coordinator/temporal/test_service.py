"""Connecting as a deployment does: through a proxy that demands a client certificate."""

import os
import ssl
import subprocess
from contextlib import asynccontextmanager, suppress

import anyio
import pytest
from anyio.streams.tls import TLSStream
from temporalio.service import RetryConfig

from coordinator.temporal.service import connect
from shippies.errors import Unavailable

pytestmark = pytest.mark.anyio
BROKEN = (anyio.BrokenResourceError, anyio.ClosedResourceError, anyio.EndOfStream, ssl.SSLError)
CERTIFY = """
new='openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes'
$new -subj /CN=authority -keyout ca.key -out ca.pem -addext keyUsage=keyCertSign
$new -subj /CN=loopback -keyout own.key -out own.pem -CA ca.pem -CAkey ca.key \
    -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1
"""


class Proxy:
    def __init__(self, port, context=None):
        self.port, self.context, self.to_refuse, self.open = port, context, 0, []

    @asynccontextmanager
    async def listening(self):
        listener = await anyio.create_tcp_listener(local_host="127.0.0.1")
        async with listener, anyio.create_task_group() as tasks:
            tasks.start_soon(listener.serve, self._relay)
            yield f"127.0.0.1:{listener.extra(anyio.abc.SocketAttribute.local_port)}"
            tasks.cancel_scope.cancel()

    def fail(self, connections):
        self.to_refuse = connections
        for scope in self.open:
            scope.cancel()

    async def _relay(self, client):
        async def copy(source, target):
            with suppress(*BROKEN):
                async for data in source:
                    await target.send(data)
            tasks.cancel_scope.cancel()

        async with client, await anyio.connect_tcp("127.0.0.1", self.port) as server:
            self.to_refuse -= 1
            if self.to_refuse >= 0:
                return
            with suppress(*BROKEN):
                if self.context:
                    client = await TLSStream.wrap(client, ssl_context=self.context)
                async with anyio.create_task_group() as tasks:
                    self.open.append(tasks.cancel_scope)
                    tasks.start_soon(copy, client, server)
                    tasks.start_soon(copy, server, client)


@pytest.fixture
def port(address):
    return int(address.partition(":")[2])


async def test_tls_and_keys_come_from_temporals_variables_which_tests_never_see(
    port, tmp_path, monkeypatch
):
    subprocess.run(["sh", "-ec", CERTIFY], cwd=tmp_path, check=True, capture_output=True)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=tmp_path / "ca.pem")
    context.load_cert_chain(tmp_path / "own.pem", tmp_path / "own.key")
    context.set_alpn_protocols(["h2"])
    context.verify_mode = ssl.CERT_REQUIRED
    monkeypatch.setenv("TEMPORAL_TLS_SERVER_CA_CERT_PATH", str(tmp_path / "ca.pem"))

    async with Proxy(port, context).listening() as address:
        with pytest.raises(Unavailable, match="cannot be reached"):
            await connect(address)
        monkeypatch.setenv("TEMPORAL_TLS_CLIENT_CERT_PATH", str(tmp_path / "own.pem"))
        monkeypatch.setenv("TEMPORAL_TLS_CLIENT_KEY_DATA", (tmp_path / "own.key").read_text())
        monkeypatch.setenv("TEMPORAL_API_KEY", "made-up")
        client = await connect(address)
        assert await client.service_client.check_health()

    assert client.api_key == "made-up"
    assert not {"TEMPORAL_API_KEY", "TEMPORAL_TLS_CLIENT_KEY_DATA"} & os.environ.keys()


async def test_a_call_outlasts_an_outage_that_the_librarys_own_retries_would_not(port):
    proxy = Proxy(port)
    async with proxy.listening() as address:
        client = await connect(address)
        proxy.fail(RetryConfig().max_retries)

        assert (await client.count_workflows("WorkflowId = 'none'")).count == 0
        assert proxy.to_refuse < 0


async def test_a_fault_in_temporals_settings_is_not_blamed_on_the_server(address, monkeypatch):
    monkeypatch.setenv("TEMPORAL_TLS_SERVER_CA_CERT_PATH", "missing.pem")

    with pytest.raises(Unavailable, match=r"settings cannot be used.*missing\.pem"):
        await connect(address)
