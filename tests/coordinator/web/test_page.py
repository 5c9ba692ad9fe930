"""The page in Chromium, against the real server and real runs."""

import json
import re

from playwright.sync_api import expect

from coordinator.project import Project
from shippies.measure.proof import Measurement
from shippies.plan.types import Optimize, Plan
from subagents.job import Measured
from tests.coordinator.web.conftest import PORT, REWRITE

MARKUP = "<img src=x onerror=document.title='taken'>"
KEEP_SOCKET = """WebSocket = class extends WebSocket {
    constructor(url) { super(url); window.socket = this; }
}"""


def status(page):
    return page.locator(".runbar .badge")


def button(page, name):
    return page.get_by_role("button", name=name)


def start(page, address, *steps):
    page.goto(address)
    page.get_by_label("Plan", exact=True).fill(json.dumps({"steps": steps}))
    button(page, "Check").click()
    button(page, "Approve and run").click()


def group(page, name):
    return page.locator(".chips").get_by_text(name, exact=True)


def test_a_live_run_outlasts_the_server_and_no_event_is_lost_or_doubled(shop, serve, page, model):
    model.hold, received = "b/", []
    page.on("websocket", lambda socket: socket.on("framereceived", lambda f: received.append(f)))
    page.add_init_script(KEEP_SOCKET)
    server = serve(shop)
    start(page, server.address, PORT)
    expect(group(page, "a")).to_have_attribute("data-status", "done")
    expect(group(page, "b")).to_have_attribute("data-status", "running")
    expect(status(page)).to_have_text("RUNNING")

    with page.expect_websocket() as again:
        page.evaluate("socket.close()")
    again.value.wait_for_event("framereceived")
    seen = [e["seq"] for frame in received for e in json.loads(frame)["entries"]]
    assert seen == list(range(1, len(seen) + 1))

    server.kill()
    expect(page.get_by_text("The connection is lost")).to_be_visible()
    model.release.set()
    received.clear()
    restarted = serve(shop)
    expect(status(page)).to_have_text("SUCCESS")
    assert page.url.startswith(f"{restarted.address}#/run/")

    journal = Project(shop.root).journal
    stored = [seq for seq, _, _ in journal.read(journal.open().id)]
    # The page opens on the changes if the run ended before it found the new server.
    page.get_by_role("link", name="Graph").click()
    expect(page.get_by_label("Activity")).to_contain_text(f"{len(stored)} events")
    assert [e["seq"] for frame in received for e in json.loads(frame)["entries"]] == stored
    page.keyboard.press("4")
    expect(page.get_by_text("up to 2 groups at once")).to_be_visible()
    expect(page.locator(".lane a[data-critical=true]").first).to_have_attribute(
        "title", re.compile("^port:b")
    )


def test_a_run_and_a_group_are_stopped_and_gating_again_does_not_pay_for_it(
    shop, serve, page, model
):
    model.hold = "b/"
    start(page, serve(shop).address, PORT)
    expect(group(page, "a")).to_have_attribute("data-status", "done")
    button(page, "Stop the run").click()
    expect(status(page)).to_have_text("INTERRUPTED")

    button(page, "Resume").click()
    expect(group(page, "b")).to_have_attribute("data-status", "running")
    group(page, "b").click()
    button(page, "Stop this group").click()
    expect(status(page)).to_have_text("REVIEW")

    paid = len(model.requests)
    assert shop("review", "--skip", "port:a").returncode == 1
    expect(group(page, "a")).to_have_attribute("data-status", "skipped")
    expect(group(page, "b")).to_have_attribute("data-status", "stopped")
    assert len(model.requests) == paid


def test_a_rejected_group_is_gated_out_and_the_rest_applied_and_undone(shop, serve, page):
    shop.run([REWRITE])
    page.goto(serve(shop).address)
    expect(page.locator(".heading")).to_contain_text("2 sites, 1 shape")
    expect(page.locator(".diff")).to_have_count(1)
    for key in "jjo":
        page.keyboard.press(key)
    with page.expect_response(re.compile("/draft")):
        page.locator("article", has_text="b/m.py").get_by_label("Reject group").click()
    page.reload()
    expect(page.get_by_text("1 decision")).to_be_visible()
    expect(button(page, "Apply…")).to_be_disabled()
    page.keyboard.press("g")
    expect(status(page)).to_have_text("REVIEW")

    button(page, "Apply…").click()
    button(page, "Approve and apply").click()
    expect(page.get_by_text("Applied to 1 file")).to_be_visible()
    assert shop.sh("git diff --name-only") == "a/m.py"
    button(page, "Undo").click()
    expect(page.get_by_text("taken back out")).to_be_visible()
    assert shop.sh("git status --short") == ""

    page.keyboard.press("A")
    button(page, "New branch").click()
    page.get_by_label("Branch name").fill("lengths")
    button(page, "Approve and apply").click()
    expect(page.get_by_text("Committed 1 file on lengths")).to_be_visible()
    assert shop.sh("git diff --name-only main lengths") == "a/m.py"

    page.locator("article", has_text="b/m.py").get_by_label("Reject group").click()
    page.keyboard.press("g")
    expect(status(page)).to_have_text("SUCCESS")
    expect(page.get_by_text("1 decision")).to_be_hidden()


def test_an_approval_of_a_tree_that_has_since_changed_is_refused(shop, serve, page):
    shop.run([REWRITE])
    page.goto(serve(shop).address)
    page.get_by_label("Approve step").click()
    expect(button(page, "Keep only the 1 approved")).to_be_visible()
    button(page, "Apply…").click()

    shop("review", "--skip", "b/m.py")
    expect(status(page)).to_have_text("REVIEW")
    button(page, "Approve and apply").click()

    expect(page.get_by_role("alert")).to_contain_text("no longer the one that was approved")
    expect(page.get_by_label("Approve step")).to_have_attribute("aria-pressed", "false")
    assert shop.sh("git status --short") == ""


def test_only_what_was_approved_is_kept_and_approvals_outlast_a_reload(shop, serve, page):
    shop.run([REWRITE])
    page.goto(serve(shop).address)
    page.get_by_role("link", name="Files").click()
    page.get_by_placeholder("Filter 2 files").fill("b/")
    page.keyboard.press("Enter")
    with page.expect_response(re.compile("/approve")):
        page.keyboard.press("a")
    page.reload()
    button(page, "Keep only the 1 approved").click()
    expect(status(page)).to_have_text("REVIEW")
    assert re.findall(r"(?m)^\+\+\+ b/(.*)", shop("diff").stdout) == ["b/m.py"]


def test_a_group_is_sent_back_and_markup_from_anywhere_stays_text(shop, serve, page, model, home):
    model.words = f"Done. {MARKUP}"
    note = {
        "id": "note",
        "type": "create",
        "file": f"{MARKUP}.html",
        "content": f"{MARKUP}\u202e\n",
    }
    shop.run([PORT, note], name=MARKUP)
    page.goto(serve(shop).address)
    card = page.locator("article", has_text=f"{MARKUP}.html")
    expect(card.locator(".added code")).to_have_text(f"{MARKUP}‹U+202E›")
    expect(page.locator("img")).to_have_count(0)

    button(page, "Send back").click()
    page.get_by_label("Comment").fill("Take any iterable.")
    button(page, "Save comment").click()
    expect(page.get_by_label("Comment")).to_be_hidden()
    page.reload()
    button(page, "Gate again").click()
    expect(page.locator("article", has_text="a/m.py")).to_contain_text("return len(list(xs))")
    expect(page.locator("article", has_text="b/m.py")).to_contain_text("return len(xs)")
    expect(status(page)).to_have_text("SUCCESS")
    [memory] = home.rglob("memory.md")
    assert "`a/m.py`: A reviewer said: Take any iterable." in memory.read_text()

    page.keyboard.press("2")
    expect(page.get_by_role("link", name=f"{MARKUP}.html")).to_be_visible()
    page.keyboard.press("3")
    group(page, "a").click()
    expect(page.locator("blockquote")).to_have_text("Sent back: Take any iterable.")
    page.get_by_text("replied:").first.click()
    expect(page.locator("details pre")).to_contain_text(f"Done. {MARKUP}")
    expect(page.locator("img")).to_have_count(0)
    assert page.title() == f"SUCCESS · {MARKUP} · Shippies"


def test_a_written_plan_runs_only_as_it_was_checked(shop, serve, page, model):
    model.otherwise = f"```yaml\n{json.dumps({'steps': [REWRITE]})}\n```"
    page.goto(serve(shop).address)
    page.get_by_label("Instruction").fill("--use len")
    button(page, "Write a plan").click()
    expect(page.locator(".output")).to_contain_text("+    return len(xs)")
    expect(button(page, "Approve and run")).to_be_enabled()

    page.get_by_label("Plan", exact=True).fill("steps:\n  - type: renmae\n")
    expect(button(page, "Approve and run")).to_be_disabled()
    page.reload()
    button(page, "Check").click()
    expect(page.get_by_role("alert")).to_contain_text(re.compile("^plan.yaml:2: .*'rename'"))
    assert Project(shop.root).journal.runs() == []


def test_a_mode_answers_on_the_page_or_leads_to_its_run(shop, serve, page, model):
    model.otherwise = "It asks the list itself, at a/m.py:99."
    page.goto(serve(shop).address)
    modes = page.get_by_role("group", name="Mode")
    modes.get_by_text("Explain").click()
    page.get_by_label("Instruction").fill("How is a size found?")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_text("It asks the list itself")).to_be_visible()
    expect(page.get_by_role("alert")).to_contain_text("a/m.py:99")

    modes.get_by_text("Optimize").click()
    page.get_by_label("Paths").fill("a, missing")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("'missing' does not exist")

    modes.get_by_text("Fix").click()
    page.keyboard.press("Control+Enter")
    expect(status(page)).to_have_text("SUCCESS")


def test_measurements_are_plotted_with_their_interval(shop, serve, page):
    project = Project(shop.root)
    run = project.journal.create(Plan(steps=(Optimize(id="fast"),)), project.store.snapshot())
    timings = Measurement("benchmark", (0.5, 0.4, 0.6), (0.1, 0.1, 0.2), 4.0, 3.0, 5.0)
    page.goto(serve(shop).address)
    page.get_by_role("link", name="Measurements").click()
    run.emit(Measured("fast:a/m.py", 1, timings))

    row = page.get_by_test_id("measurement")
    expect(row).to_contain_text("500 ms → 100 ms")
    expect(row).to_contain_text("4× (3 – 5)")
    expect(row.get_by_label("Timings").locator("circle")).to_have_count(6)


def test_long_lines_line_ends_and_failed_steps_read_plainly(checkout, serve, page):
    repo = checkout(
        {
            "built.py": f"size(*[{'1, ' * 5000}])\n",
            "dos.py": "n = 1\r\nn += 2\r\n",
            "test_it.py": "def test_it():\n    assert 1\n",
        }
    )
    left = {"id": "left", "type": "rewrite", "pattern": "size($X)", "to": "size(of=$X)"}
    join = {"type": "edit", "file": "dos.py", "find": "n = 1\nn += 2", "replace": "n = 1 + 2"}
    repo.run([left, join, {"id": "lost", "type": "delete", "file": "lost.py"}])

    page.goto(serve(repo).address)

    expect(page.locator(".finding")).to_be_in_viewport()
    expect(page.locator(".removed code")).to_have_text(["n = 1", "n += 2"])
    expect(page.get_by_label("Steps").get_by_role("button", name="lost")).to_contain_text("failed")
