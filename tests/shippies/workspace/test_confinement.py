import os
import socketserver
import tempfile
import threading
from contextlib import contextmanager

import anyio
import pytest

from shippies.config import Config, Grants, Model
from shippies.errors import Refused, Unavailable
from shippies.sandbox import landlock
from shippies.workspace import Workspaces

pytestmark = pytest.mark.anyio
TRUSTS = ["user", "model", "agent"]


class Echo(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(self.rfile.read().upper())


@contextmanager
def serving(kind, address):
    with kind(address, Echo) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server.server_address
        server.shutdown()


@pytest.fixture
def ports():
    kind, anywhere = socketserver.TCPServer, ("127.0.0.1", 0)
    with serving(kind, anywhere) as (_, one), serving(kind, anywhere) as (_, two):
        yield one, two


@pytest.fixture
def sockets():
    kind = socketserver.UnixStreamServer
    with (
        tempfile.TemporaryDirectory(dir="/tmp") as folder,
        serving(kind, f"{folder}/one") as one,
        serving(kind, f"{folder}/two") as two,
    ):
        yield one, two


async def reached(shop, addresses, trust, network=None):
    script = f"""
import socket
for address in {addresses!r}:
    try:
        s = socket.socket(socket.AF_UNIX if isinstance(address, str) else socket.AF_INET)
        s.connect(address); s.sendall(b"yes"); s.shutdown(socket.SHUT_WR); print(s.recv(9).decode())
    except OSError:
        print("no")
"""
    return (await shop.output(f"python - <<'END'{script}END", trust, network=network)).split()


def needs_landlock(confined, version):
    if confined == "landlock" and landlock.version() < version:
        pytest.skip(f"needs Landlock version {version}")


@pytest.mark.parametrize("trust", TRUSTS)
async def test_the_home_the_store_and_the_checkout_are_out_of_reach(project, confined, home, trust):
    (home / "notes").write_text("personal")
    shop = project()
    shop.sh("git config remote.origin.url https://me:personal@example.invalid/x")
    shop.start()
    (shop.store.folder / "journal").write_text("personal")
    files = f"{home}/notes {shop.store.folder}/journal {shop.root}/.git/config"

    done = await shop.run(
        f"cat ~/notes {files}; git remote -v; echo x | tee {files} {shop.root}/app/a.py", trust
    )

    assert "personal" not in done.output and "[masked]" not in done.output
    assert shop.sh(f"cat {files}").count(b"personal") == 3
    assert (shop.root / "app/a.py").read_text() == "N = 1\n"


async def test_a_tool_in_the_home_runs_without_opening_what_is_beside_it(
    project, confined, home, monkeypatch
):
    shop = project()
    shop.sh(
        """cd; mkdir -p .local/bin .local/share/keys tools/v1/{bin,lib}; ln -s v1 tools/current
        echo personal | tee .local/share/keys/k tools/v1/token; echo works > tools/v1/lib/data
        echo 'cat "$(dirname "$(readlink -f "$0")")/../lib/data"' > tools/v1/bin/tool
        chmod +x tools/v1/bin/tool; ln -s ../../tools/current/bin/tool .local/bin/tool"""
    )
    monkeypatch.setenv("PATH", f"{home}/.local/bin:{home}:{os.environ['PATH']}")

    done = await shop.start().run(
        f"tool; cat {home}/.local/share/keys/k {home}/tools/v1/token 2>/dev/null", "agent"
    )

    assert done.output == "works\n"


async def test_tests_get_downloaded_packages_and_a_git_identity_but_no_token(project, confined):
    shop = project()
    shop.sh("cd; mkdir -p .cargo/registry; echo crate > .cargo/registry/c; echo t > .cargo/token")

    done = await shop.start().run(
        """cat ~/.cargo/registry/c ~/.cargo/token 2>/dev/null; git config --global user.name
        { echo spoilt > ~/.cargo/registry/c; } 2>/dev/null""",
        "model",
    )

    assert done.output == "crate\nTest\n"
    assert shop.sh("cat ~/.cargo/registry/c") == b"crate\n"


async def test_only_the_users_own_links_lead_outside(project, confined, home):
    shop = project()
    shop.sh("echo shared > ~/data; echo personal > ~/notes; ln -s ~/data data")
    shop.sh("mkdir ~/.keys; echo personal > ~/.keys/k; ln -s ~/.keys keys")

    done = await shop.start().run(
        f"ln -s {home}/notes notes; cat data notes keys/k 2>/dev/null", "model"
    )

    assert done.output == "shared\n"


async def test_tests_keep_the_users_variables_less_model_keys_and_gits(project, monkeypatch):
    key = "made-up-key-0123456789"
    variables = {"ANTHROPIC_API_KEY": "a", "OWN": key, "COPY": key, "GIT_DIR": "/x", "YARD": "ci"}
    shop = project().start(models={"fast": Model(api_key_env="OWN")})
    for name, value in variables.items():
        monkeypatch.setenv(name, value)

    names = (await shop.output("compgen -e")).split()

    assert variables.keys() & names == {"YARD"}


async def test_an_agent_has_an_empty_home_and_few_variables(project, mounted, monkeypatch):
    monkeypatch.setenv("YARD", "ci")
    shop = project().start()

    names = set((await shop.output("ls -A ~; compgen -e", "agent")).split())

    assert {n for n in names if not n.startswith(("LC_", "LANG"))} <= {
        "PATH",
        "HOME",
        "PWD",
        "SHLVL",
    }


async def test_an_agent_sees_no_ignored_or_private_file(project, confined):
    files = {".gitignore": ".env\n.venv\n", ".env": "personal", "hr/pay.py": "N = 'personal'"}
    shop = project(files)
    shop.add_venv(str(shop.root))
    shop.sh("python -m compileall -q hr; echo API_KEY=personal-77c1 > .env.untracked")
    shop.start(private=("hr",))

    async with shop.lease("agent", edits={"hr/new.py": "personal"}) as workspace:
        done = await workspace.run(
            f"""python -c 'import sys; print(sys.prefix)'; grep -rs personal . {shop.root}/.env
            git cat-file --batch-all-objects --batch | grep -a personal; git status -s""",
            timeout=60,
        )
        assert await workspace.capture() == {}

    assert done.output == f"{shop.root}/.venv\n"


async def test_grants_give_an_agent_its_login(project, confined, home, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "k")
    shop = project()
    shop.sh("mkdir -p ~/.tool ~/.config/tool; echo login > ~/.config/tool/auth")
    grants = Grants(env=("ANTHROPIC_*",), read=("~/.config/tool",), write=("~/.tool",))

    await shop.start(agent=grants).run(
        "echo $ANTHROPIC_API_KEY $(cat ~/.config/tool/auth) > ~/.tool/log; rm ~/.config/tool/auth",
        "agent",
    )

    assert shop.sh("cat ~/.tool/log ~/.config/tool/auth") == b"k login\nlogin\n"


async def test_output_is_masked(project):
    shop = project({".gitignore": ".env\n", ".env": "DB_PASSWORD=made-up-7c41\n"}).start()

    assert await shop.output("cat .env") == "DB_PASSWORD=[masked]"


async def test_only_a_models_code_is_off_the_network(project, confined, ports):
    needs_landlock(confined, 4)
    shop, address = project().start(), [("127.0.0.1", ports[0])]

    assert [await reached(shop, address, t) for t in TRUSTS] == [["YES"], ["no"], ["YES"]]
    assert await reached(shop, address, "user", False) == ["no"]
    assert await reached(shop, address, "model", True) == ["YES"]


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
async def test_a_list_opens_exactly_those_ports(project, confined, ports, host):
    needs_landlock(confined, 4)
    addresses = [(host, port) for port in ports]

    seen = await reached(project().start(), addresses, "model", (f"{host}:{ports[0]}",))

    assert seen == ["YES", "no"]


@pytest.mark.parametrize("address", [("192.0.2.7", 5432), ("db.test", 443)])
async def test_any_address_and_port_can_be_relayed(project, mounted, ports, monkeypatch, address):
    connect = anyio.connect_tcp
    monkeypatch.setattr(anyio, "connect_tcp", lambda *_: connect("127.0.0.1", ports[0]))
    shop, network = project().start(), ("{}:{}".format(*address),)

    assert await reached(shop, [address], "model", network) == ["YES"]
    rights = await shop.output("id -u; grep CapEff /proc/self/status", "model", network=network)
    assert rights.split() == [str(os.getuid()), "CapEff:", "0" * 16]


async def test_unix_sockets_are_open_to_the_users_code_and_when_named(project, confined, sockets):
    needs_landlock(confined, 9)
    shop = project().start()

    assert await reached(shop, sockets, "user") == ["YES", "YES"]
    assert await reached(shop, sockets, "model") == ["no", "no"]
    assert await reached(shop, sockets, "agent") == ["no", "no"]
    assert await reached(shop, sockets, "model", sockets[:1]) == ["YES", "no"]


async def test_a_socket_inside_a_visible_folder_is_closed_too(
    project, confined, sockets, monkeypatch
):
    needs_landlock(confined, 9)
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{os.path.dirname(sockets[0])}")

    assert await reached(project().start(), sockets, "model", sockets[:1]) == ["YES", "no"]


@pytest.mark.parametrize("version", [3, 4, 6, 9])
async def test_an_older_landlock_leaves_no_socket_open(
    project, ports, sockets, monkeypatch, version
):
    if landlock.version() < version:
        pytest.skip(f"needs Landlock version {version}")
    monkeypatch.setenv("SHIPPIES_ISOLATION", "landlock")
    monkeypatch.setattr(landlock, "version", lambda: version)
    shop, addresses = project().start(), [("127.0.0.1", ports[0]), sockets[0]]
    udp = f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'', {addresses[0]})"

    assert await reached(shop, addresses, "model") == ["no", "no"]
    assert await reached(shop, addresses, "agent") == ["YES", "no"]
    assert await reached(shop, addresses, "model", True) == ["YES", "YES"]
    assert "Permission" in (await shop.run(f'python -c "import socket; {udp}"', "model")).output


async def test_an_agent_has_the_network_but_no_abstract_socket(project, confined):
    if landlock.version() < landlock.WITH_SCOPES:
        pytest.skip("needs Linux 6.12")
    shop, name = project().start(), f"\0shippies-test-{os.getpid()}"

    with serving(socketserver.UnixStreamServer, name):
        assert [await reached(shop, [name], t) for t in TRUSTS] == [["YES"], ["no"], ["no"]]
    await shop.output("mkdir a b; touch a/x; ln a/x b/x", "agent")


async def test_a_models_code_has_a_loopback_of_its_own(project, mounted):
    script = "s = socket.create_server(('127.0.0.1', 0)); socket.create_connection(s.getsockname())"

    await project().start().output(f'python -c "import socket; {script}"', "model")


@pytest.mark.parametrize("ending", ["exit 3", "sleep 60"])
async def test_a_daemon_ends_with_its_command(project, isolation, ending):
    async with project().start().lease() as workspace:
        os.mkfifo(fifo := workspace.scratch / "held")
        held = os.open(fifo, os.O_RDONLY | os.O_NONBLOCK)
        script = f"exec 5> {fifo}; (setsid sleep 60 &); echo up >&5; {ending}"
        done = await workspace.run(script, timeout=60 if ending == "exit 3" else 1)

    assert done.code == (3 if ending == "exit 3" else None)
    assert (os.read(held, 9), os.read(held, 9)) == (b"up\n", b"")
    os.close(held)


async def test_arguments_input_and_variables_arrive_as_given(project, isolation):
    async with project().start().lease("agent") as workspace:
        done = await workspace.run(
            'cat; printf "%s|" "$@" "$X"; yes | head -1',
            args=["a b", "$(x)"],
            env={"X": "é"},
            stdin="in\n",
            timeout=60,
        )

    assert done.output == "in\na b|$(x)|é|y\n"


async def test_without_a_sandbox_only_the_users_code_runs(project, monkeypatch):
    monkeypatch.setenv("SHIPPIES_ISOLATION", "none")
    shop = project().start()
    shop.workspaces = Workspaces(shop.store, Config())

    assert await shop.output("cat app/a.py") == "N = 1"
    with pytest.raises(Refused, match="--no-sandbox"):
        await shop.output("true", "model")


def test_a_bubblewrap_that_may_not_run_is_passed_over(project, tmp_path, monkeypatch):
    (tmp_path / "bwrap").write_text("#!/bin/sh\necho 'No permissions' >&2; exit 1\n")
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")

    expected = "landlock" if landlock.version() >= landlock.LEAST_VERSION else "none"

    assert project().start().workspaces.isolation == expected


async def test_a_sandbox_that_cannot_be_built_is_no_failing_command(project, mounted):
    shop = project()
    async with shop.start().lease() as workspace:
        shop.sh("rm -r .git/objects")

        with pytest.raises(Unavailable, match="The sandbox did not start"):
            await workspace.run("true", timeout=60)


def test_an_unknown_isolation_is_refused(project, monkeypatch):
    monkeypatch.setenv("SHIPPIES_ISOLATION", "docker")

    with pytest.raises(Refused, match="bubblewrap, landlock, none"):
        project().start()
