"""What an open page is told of a run: each event in short, and the state that they add up to."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import msgspec

from coordinator.encoding import to_json
from coordinator.journal import Row, Run
from coordinator.journal import events as e
from coordinator.journal.state import State
from coordinator.parts import Part, step_status
from coordinator.report import projection
from coordinator.review.decisions import only_by_choice
from coordinator.words import PURPOSES, tested
from shippies.gate.news import Tested
from shippies.plan.describe import describe
from shippies.plan.types import Step, Task
from subagents.job import Acted, Replied

Json = dict[str, Any]


@dataclass
class Follower:
    run: Run
    sent: int
    """The last event that the page has."""
    status: str = ""

    def news(self) -> str | None:
        # Asked first, so that a run which ends just now is never taken for an interrupted one.
        run, live = self.run, self.run.live
        run.refresh()
        verdict = run.state.verdict
        status = verdict.status if verdict else "RUNNING" if live else "INTERRUPTED"
        rows = [row for row in run.journal.read(run.id, self.sent) if row[0] <= run.seq]
        if not rows and status == self.status:
            return None
        self.sent, self.status = run.seq, status
        news = {"entries": [entry(row) for row in rows], "view": view(run, status)}
        return to_json(news)


def entry(row: Row) -> Json:
    """An event without its bulk, which the page fetches when a reader opens it."""
    seq, time, event = row
    facts: Json
    match event:
        case e.Created() | e.Started() | e.Skipped() | e.Approved() | e.Drafted():
            facts = {}
        case e.Expanded():
            facts = {"step": event.step}
        case e.Worked():
            facts = {"step": event.parts[0].step, "groups": [part.id for part in event.parts]}
        case e.Judged():
            facts = {"summary": event.verdict.status}
        case Acted():
            facts = msgspec.structs.asdict(event) | {"detail": bool(event.detail)}
        case Replied():
            facts = msgspec.structs.asdict(event) | {"reply": None, "key": None, "detail": True}
        case Tested():
            facts = _tested(event)
        case _:
            facts = msgspec.structs.asdict(event)
    return {**facts, "seq": seq, "time": time, "type": type(event).__name__}


def _tested(event: Tested) -> Json:
    return msgspec.structs.asdict(event) | {"purpose": PURPOSES[event.purpose]}


def detail(event: e.Event) -> str:
    if not isinstance(event, Replied):
        return event.detail if isinstance(event, Acted) else ""
    reply = msgspec.json.decode(event.reply)
    calls = (
        f"{call['name']} {msgspec.json.format(msgspec.json.encode(call['arguments'])).decode()}"
        for call in reply.get("tool_calls", ())
    )
    return "\n\n".join(filter(None, [reply.get("reasoning"), reply.get("text"), *calls]))


def view(run: Run, status: str) -> Json:
    state, verdict = run.state, run.state.verdict
    parts: dict[str, list[Part]] = {step.id: [] for step in state.plan.steps}
    for part in state.current_parts:
        parts[part.step].append(part)
    running = status == "RUNNING"
    return {
        "run": run.id,
        "name": state.plan.name,
        "status": status,
        "base": state.base,
        "steps": [_step(state, step, parts[step.id], running) for step in state.plan.steps],
        "verdict": verdict
        and {
            "commit": verdict.commit,
            "with_held": verdict.with_held,
            "tested": tested(verdict),
            "findings": len(verdict.findings),
            "error": verdict.error,
            "by_choice": only_by_choice(verdict),
        },
        "testing": list(map(_tested, state.testing.values())) if running else [],
        "usage": state.total_usage,
        "projected": projection(state),
        "seconds": sum(state.seconds.values()),
        "skipped": state.skipped,
        "draft": state.draft,
        "approved": state.approved
        if verdict and state.approved.commit == verdict.commit
        else e.Approved(),
        "applied": state.applied,
        "branches": state.branches,
        "unfinished": state.unfinished,
    }


def _step(state: State, step: Step, parts: list[Part], running: bool) -> Json:
    groups = list(_groups(state, step, parts, running))
    statuses = {group["status"] for group in groups}
    status: str = step_status(step, parts)
    if "running" in statuses or (running and step.id in state.active):
        status = "running"
    elif "waiting" in statuses or step.id not in state.groups:
        status = "waiting"
    elif len(alike := statuses - {"idle"}) == 1 and alike <= {"skipped", "held"}:
        status = alike.pop()
    return {
        "id": step.id,
        "kind": step.kind,
        "summary": describe(step),
        "edited": isinstance(step, Task),
        "waits": state.waits.get(step.id, ()),
        "status": status,
        "groups": groups,
    }


def _groups(state: State, step: Step, parts: list[Part], running: bool) -> Iterator[Json]:
    planned = {group.id: group for group in state.groups.get(step.id, ())}
    worked = {part.id: part for part in parts}
    # The gate's replay of a step may have other groups than the step first had.
    for name in worked if state.verdict and worked else planned:
        part, group = worked.get(name), planned.get(name)
        doing = state.active.get(name, "") if running else ""
        yield {
            "id": name,
            "name": (part or planned[name]).name,
            "status": "running" if doing else part.status if part else "waiting",
            "reason": doing or (part.reason if part else ""),
            "files": len(part.files) if part else 0,
            "file": part.files[0] if part and part.files else "",
            "growth": part and part.proof and part.proof.growth,
            "after": group.after if group else (),
            "usage": state.usage.get(name),
        }
