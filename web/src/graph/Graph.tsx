import { useEffect, useMemo } from "react";
import { groupSubject, useReview } from "../review";
import { clamp, useKeys } from "../shell/keys";
import { Dot } from "../shell/parts";
import { go, link } from "../shell/route";
import type { Group, Step, View } from "../types";
import { count, statusName } from "../words";
import { Dag } from "./Dag";
import { GateDetail, GroupDetail } from "./Detail";

const NAMED_GROUPS = 12;
/** No step has an empty id. */
const GATE = "";

export function Graph({ selected }: { selected: string }) {
  const review = useReview();
  const { view } = review;
  const nodes = useMemo(
    () => [...view.steps, { id: GATE, waits: view.steps.map(({ id }) => id) }],
    [view.steps],
  );
  const step = view.steps.find((s) => s.id === selected || s.groups.some((g) => g.id === selected));
  const group = step?.groups.find(({ id }) => id === selected);
  const order = [...new Set(view.steps.flatMap((s) => [s.id, ...s.groups.map((g) => g.id)])), GATE];
  const move = (by: number) => {
    const at = step || by < 0 ? order.indexOf(step ? selected : GATE) : -1;
    go("run", view.run, "graph", order[clamp(at + by, order.length)]);
  };
  useKeys({
    j: () => move(1),
    k: () => move(-1),
    a: step && (() => review.approve(groupSubject(selected))),
    x: step && (() => review.reject(groupSubject(selected))),
    c: group && step?.edited && (() => review.comment(selected)),
  });
  useEffect(() => {
    if (selected)
      document.querySelector(".dag [aria-current=true]")?.scrollIntoView({ block: "nearest" });
  }, [selected]);

  return (
    <main className="panes">
      <section className="scroll canvas">
        <Dag
          nodes={nodes}
          box={(node) =>
            "groups" in node ? (
              <StepBox step={node} selected={selected} after={group?.after ?? []} />
            ) : (
              <GateBox view={view} current={!step} />
            )
          }
        />
      </section>
      <aside className="detail" key={selected}>
        {step ? <GroupDetail step={step} group={group} /> : <GateDetail />}
      </aside>
    </main>
  );
}

function StepBox({ step, selected, after }: { step: Step; selected: string; after: string[] }) {
  const review = useReview();
  const to = (id: string) => link("run", review.view.run, "graph", id);
  const named = step.groups.filter((group) => group.name);
  const done = named.filter(({ status }) => status === "done" || status === "idle");
  const files = step.groups.reduce((sum, group) => sum + group.files, 0);
  const shown = ({ id, status }: Group) =>
    review.isRejected(groupSubject(id)) ? "skipped" : status;
  return (
    <div className="card node" aria-current={step.id === selected} data-status={step.status}>
      <a href={to(step.id)}>
        <span className="row">
          <Dot status={step.status} />
          <b className={review.isRejected(groupSubject(step.id)) ? "clip struck" : "clip"}>
            {step.id}
          </b>
          <span className="tag">{step.kind}</span>
          <span className="grow" />
          <small className="soft">
            {named.length
              ? `${done.length.toLocaleString("en")} of ${count(named.length, "group")}`
              : ""}
            {!named.length &&
              (step.status === "done" ? count(files, "file") : statusName(step.status))}
          </small>
        </span>
        <p className="soft clip">{step.summary}</p>
      </a>
      {named.length > 0 && (
        <div className={named.length > NAMED_GROUPS ? "cells" : "chips"}>
          {named.map((group) => (
            <a
              key={group.id}
              href={to(group.id)}
              tabIndex={-1}
              title={`${group.name}: ${statusName(group.status)}`}
              data-status={shown(group)}
              data-awaited={after.includes(group.id)}
              aria-current={group.id === selected}
            >
              {named.length <= NAMED_GROUPS && group.name}
            </a>
          ))}
        </div>
      )}
    </div>
  );
}

function GateBox({ view, current }: { view: View; current: boolean }) {
  const [test] = view.testing;
  const status = view.verdict ? view.status : test ? "running" : "waiting";
  const idle = view.verdict ? view.verdict.tested : "The whole suite, on the merged tree";
  return (
    <div className="card node" aria-current={current} data-status={status}>
      <a href={link("run", view.run, "graph")}>
        <span className="row">
          <Dot status={status} />
          <b>Gate</b>
        </span>
        <p className="soft clip">{test && test.purpose !== "Gate" ? test.purpose : idle}</p>
        {test && <progress max={test.total || 1} value={test.total ? test.done : undefined} />}
      </a>
    </div>
  );
}
