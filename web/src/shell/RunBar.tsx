import { type ReactNode, useState } from "react";
import { useReview } from "../review";
import type { View } from "../types";
import { count, duration, spent } from "../words";
import { ApplyDialog, DescriptionDialog } from "./Apply";
import { useKeys } from "./keys";
import { Badge, Icon } from "./parts";

function facts(view: View) {
  const groups = view.steps.flatMap((step) => step.groups);
  const ended = groups.filter(({ status }) => status !== "waiting" && status !== "running");
  const current = [view.verdict?.commit, view.verdict?.with_held];
  const [test] = view.testing;
  const progress = test?.total ? `: ${test.done} of ${count(test.total, "test")}` : "";
  return [
    test && test.purpose + progress,
    !view.verdict && groups.length && `${ended.length} of ${count(groups.length, "group")}`,
    view.verdict && !view.verdict.error && view.verdict.tested,
    view.verdict?.findings && count(view.verdict.findings, "finding"),
    view.usage.requests && spent(view.usage),
    view.projected?.requests && `projected ${spent(view.projected)}`,
    view.seconds && duration(view.seconds),
    view.applied && (current.includes(view.applied) ? "applied" : "an earlier version is applied"),
    view.branches.length && `on ${view.branches.join(", ")}`,
  ].filter(Boolean);
}

export function RunBar({ children }: { children: ReactNode }) {
  const { view, open, busy, pending, approved, ask, say, gate, resume } = useReview();
  const [dialog, setDialog] = useState("");
  const close = () => setDialog("");
  const { verdict } = view;
  const proved = verdict && !verdict.error;
  const canApply = !!proved && verdict.with_held !== view.base && open && !pending;
  const ticked = [...approved.groups, ...approved.files];
  useKeys({ A: canApply && (() => setDialog("apply")) });
  const undo = async () => (await ask("undo")) && say({ text: "The change is taken back out." });

  return (
    <section className="runbar">
      <div className="row">
        <Badge status={busy && !verdict ? "RUNNING" : view.status} />
        <h1 className="clip">{view.name || `Run ${view.run}`}</h1>
        <span className="soft grow clip">{facts(view).join("  ·  ")}</span>
        {view.status === "RUNNING" && <button onClick={() => ask("stop")}>Stop the run</button>}
        {open && view.unfinished && <button onClick={resume}>Resume</button>}
        {open && ticked.length > 0 && (
          <button title="Reject all else, and gate again" onClick={() => gate(ticked)}>
            Keep only the {ticked.length} approved
          </button>
        )}
        {proved && <button onClick={() => setDialog("description")}>Description</button>}
        {view.applied && <button onClick={undo}>Undo</button>}
        <button
          className="primary"
          disabled={!canApply}
          title={pending ? "Gate your decisions first" : "Apply (A)"}
          onClick={() => setDialog("apply")}
        >
          Apply…
        </button>
      </div>
      <nav className="tabs">{children}</nav>
      {dialog === "apply" && <ApplyDialog close={close} />}
      {dialog === "description" && <DescriptionDialog close={close} />}
    </section>
  );
}

/** The last notice, and the decisions that wait for the gate. */
export function Tray() {
  const { notice, say, pending, open, gate, discard } = useReview();
  useKeys({ g: open && pending > 0 && (() => gate()), Escape: () => say(undefined) });
  return (
    <div className="tray">
      {notice && (
        <div className="row" role={notice.bad ? "alert" : "status"}>
          <Icon name={notice.bad ? "warning" : "check"} />
          <pre className="grow">{notice.text}</pre>
          <button className="quiet" aria-label="Dismiss" onClick={() => say(undefined)}>
            <Icon name="cross" />
          </button>
        </div>
      )}
      {pending > 0 && (
        <div className="row">
          <b>{count(pending, "decision")}</b>
          <span className="soft grow">What is left must pass the gate again.</span>
          <button onClick={discard}>Discard</button>
          <button className="primary" disabled={!open} onClick={() => gate()}>
            Gate again <kbd>g</kbd>
          </button>
        </div>
      )}
    </div>
  );
}
