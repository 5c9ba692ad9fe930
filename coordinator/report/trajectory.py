"""A run in the Agent Trajectory Interchange Format, with a trajectory inside it for each group."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from importlib.metadata import version

import msgspec

from coordinator.encoding import to_json
from coordinator.journal import Run
from coordinator.journal import events as e
from coordinator.parts import Part
from coordinator.report import report
from shippies.gate.news import Tested
from shippies.plan.describe import describe
from subagents.job import Acted, Replied, Usage
from subagents.model.types import Json, Reply, as_json

NOTES = (
    "A group's trajectory holds its briefs, every paid reply, and what became of each. "
    "System prompts and the exact text of requests are not stored."
)


def trajectory(run: Run) -> Json:
    events = [(time, event) for _, time, event in run.journal.read(run.id)]
    groups: dict[str, list[tuple[float, Acted | Replied]]] = defaultdict(list)
    for time, event in events:
        if isinstance(event, Acted | Replied):
            groups[event.group].append((time, event))
    steps = [
        _at(time, step) for time, event in events for step in _coordinator_steps(event, groups)
    ]
    header = {
        "schema_version": "ATIF-v1.8",
        "session_id": run.id,
        "agent": {"name": "shippies", "version": version("shippies")},
    }
    inner = [
        header | _body(group, _group_steps(acts), run.state.usage.get(group, Usage()))
        for group, acts in groups.items()
    ]
    more = {"notes": NOTES, "extra": {"report": report(run)}, "subagent_trajectories": inner}
    return header | _body(f"run {run.id}", steps, run.state.total_usage) | more


def _body(name: str, steps: Sequence[Json], usage: Usage) -> Json:
    totals = {f"total_{key}": value for key, value in _metrics(usage).items()}
    return {
        "trajectory_id": name,
        "steps": [{"step_id": number, **step} for number, step in enumerate(steps, 1)],
        "final_metrics": totals | {"total_steps": len(steps)},
    }


def _coordinator_steps(event: e.Event, groups: Container[str]) -> Iterator[Json]:
    plain = {"source": "agent", "llm_call_count": 0}
    match event:
        case e.Created(plan):
            message = "\n".join(f"{step.id}: {describe(step)}" for step in plan.steps)
            yield {"source": "user", "message": message, "extra": msgspec.to_builtins(event)}
        case e.Worked(parts):
            yield from (plain | _worked(part, part.id in groups) for part in parts)
        case Tested(finished=True):
            message = f"tests ({event.purpose}): {event.failed} of {event.done} failed"
            yield {"source": "system", "message": message}
        case e.Judged(verdict):
            reasons = [f"{step.id}: {step.reason}" for step in verdict.steps if step.reason]
            lines = [verdict.status, verdict.error, *reasons, *map(str, verdict.findings)]
            yield plain | {"message": "\n".join(filter(None, lines))}
        case e.Drafted() | e.Applied(writing=True):
            return
        case _ if isinstance(event, e.Decision):
            yield {"source": "user", "message": to_json(event)}


def _worked(part: Part, has_trajectory: bool) -> Json:
    result: Json = {"content": "\n".join(filter(None, [part.reason, *part.files]))}
    if has_trajectory:
        result["subagent_trajectory_ref"] = [{"trajectory_id": part.id}]
    return {"message": f"{part.id}: {part.status}", "observation": {"results": [result]}}


def _group_steps(events: Iterable[tuple[float, Acted | Replied]]) -> list[Json]:
    steps: list[Json] = []
    for time, event in events:
        if isinstance(event, Replied):
            steps.append(_at(time, _replied(event)))
        elif steps and (result := _result(steps[-1], event)):
            steps[-1].setdefault("observation", {"results": []})["results"].append(result)
        else:
            step = {
                "source": "user" if event.role == "reader" else "system",
                "message": f"{event.summary}\n\n{event.detail}".strip(),
                "extra": {"role": event.role, "attempt": event.attempt},
            }
            steps.append(_at(time, step))
    return steps


def _replied(event: Replied) -> Json:
    reply = msgspec.json.decode(event.reply, type=Reply)
    calls = [
        {"tool_call_id": call.id, "function_name": call.name, "arguments": call.arguments or {}}
        for call in reply.tool_calls
    ]
    optional = {"reasoning_content": reply.reasoning, "tool_calls": calls}
    return {
        "source": "agent",
        "model_name": event.model,
        "message": reply.text,
        **{key: value for key, value in optional.items() if value},
        "metrics": _metrics(event.usage),
        "llm_call_count": 1,
        "extra": {"tier": event.tier, "attempt": event.attempt, "cut_off": reply.cut_off},
    }


def _result(step: Json, event: Acted) -> Json | None:
    """The event as the answer to the step's next call. Its detail, if whole, has the arguments."""
    answered = len(step.get("observation", {}).get("results", ()))
    arguments, _, content = event.detail.partition("\n")
    for call in step.get("tool_calls", ())[answered : answered + 1]:
        if arguments.startswith("{") and as_json(call["arguments"]).startswith(arguments):
            return {"source_call_id": call["tool_call_id"], "content": content}
    return None


def _metrics(usage: Usage) -> Json:
    tokens = {"prompt_tokens": usage.input_tokens, "completion_tokens": usage.output_tokens}
    # A model with no prices has an unknown cost, which is not the same as none.
    return tokens | ({"cost_usd": usage.cost} if usage.cost else {})


def _at(time: float, step: Json) -> Json:
    return {"timestamp": datetime.fromtimestamp(time, UTC).isoformat(), **step}
