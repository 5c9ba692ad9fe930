import { useState } from "react";
import { useFetched } from "../api";
import { groupSubject, useReview } from "../review";
import { Decide, SendBack } from "../shell/Decide";
import { Badge, Dot, Problem } from "../shell/parts";
import { link } from "../shell/route";
import type { Entry, Group, Step, Usage } from "../types";
import { count, duration, speedUp, spent, statusName, visible } from "../words";

const GROUPS_LISTED = 200;
const ACTIVITY_SHOWN = 100;
const TROUBLE_FIRST = [
  "running",
  "failed",
  "held",
  "blocked",
  "stopped",
  "skipped",
  "done",
  "idle",
  "waiting",
];

export function GroupDetail({ step, group }: { step: Step; group?: Group }) {
  const { view, entries, ask } = useReview();
  const { id, status } = group ?? step;
  const own = entries.filter((e) => e.group === id || (!group && e.group === `${id}:rule`));
  const waits = group?.name ? group.after : step.waits;
  const editing = step.edited && group;
  return (
    <>
      <header className="row">
        <h2 className="clip" title={id}>
          {id}
        </h2>
        <Badge status={status} />
      </header>
      <p className="soft">{step.summary}</p>
      <div className="row">
        <Decide subject={groupSubject(id)} noun={group?.name ? "group" : "step"} />
        {editing && status !== "waiting" && <SendBack group={id} />}
        {group?.file && (
          <a className="button quiet" href={link("run", view.run, "files", group.file)}>
            See the diff
          </a>
        )}
        {editing && status === "running" && (
          <button onClick={() => ask("stop", id)}>Stop this group</button>
        )}
      </div>
      {group?.reason && status !== "running" && <pre className="output">{group.reason}</pre>}
      <dl className="facts">
        {group && <Fact name="Changed" value={count(group.files, "file")} />}
        {group?.usage && <Fact name="Model" value={usageWords(group.usage)} />}
        {waits.length > 0 && <Fact name="Waits for" value={waits.join(", ")} />}
      </dl>
      {attempts(own).map((attempt) => (
        <Attempt key={attempt[0].seq} entries={attempt} />
      ))}
      {!group && (
        <div className="card list">
          {step.groups
            .toSorted((a, b) => TROUBLE_FIRST.indexOf(a.status) - TROUBLE_FIRST.indexOf(b.status))
            .slice(0, GROUPS_LISTED)
            .map((one) => (
              <a key={one.id} className="row" href={link("run", view.run, "graph", one.id)}>
                <Dot status={one.status} />
                <span className="clip">{one.name}</span>
                <span className="soft clip grow end">
                  {one.reason || (one.files ? count(one.files, "file") : statusName(one.status))}
                </span>
              </a>
            ))}
          {step.groups.length > GROUPS_LISTED && (
            <p className="row soft">and {step.groups.length - GROUPS_LISTED} more in the graph</p>
          )}
        </div>
      )}
    </>
  );
}

const Fact = ({ name, value }: { name: string; value: string }) => (
  <>
    <dt>{name}</dt>
    <dd>{value}</dd>
  </>
);

const usageWords = (usage: Usage) => `${count(usage.requests, "request")} · ${spent(usage)}`;

/** A group that is sent back counts its attempts from one again, so only neighbours are joined. */
function attempts(entries: Entry[]) {
  const found: Entry[][] = [];
  entries.forEach((entry, n) => {
    if (entry.attempt === undefined && entry.type !== "SentBack") return;
    if (entry.attempt !== undefined && entries[n - 1]?.attempt === entry.attempt)
      found.at(-1)!.push(entry);
    else found.push([entry]);
  });
  return found;
}

function Attempt({ entries }: { entries: Entry[] }) {
  const [first] = entries;
  if (first.type === "SentBack")
    return (
      <blockquote>
        <b>Sent back:</b> {first.comment}
      </blockquote>
    );
  const reply = entries.find(({ type }) => type === "Replied");
  return (
    <section className="card list">
      <header className="row">
        <b>{first.attempt ? `Attempt ${first.attempt}` : "Before any editor"}</b>
        {reply && <span className="tag">{reply.tier}</span>}
        <span className="soft clip grow">{reply?.model}</span>
        <span className="soft">{duration(entries.at(-1)!.time - first.time)}</span>
      </header>
      {entries.map((entry) => (
        <Act key={entry.seq} entry={entry} />
      ))}
    </section>
  );
}

function Act({ entry }: { entry: Entry }) {
  const [open, setOpen] = useState(false);
  const { usage, measurement } = entry;
  const reply = usage && `replied: ${spent(usage)} (${usage.output_tokens} out)`;
  const line = (
    <>
      <span className="role">{entry.role ?? (usage ? "model" : "validator")}</span>
      <span className="clip">
        {reply ?? (measurement ? `measured ${speedUp(measurement)}` : entry.summary)}
      </span>
    </>
  );
  if (!entry.detail) return <p className="row plain">{line}</p>;
  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary className="row">{line}</summary>
      {open && <Bulk seq={entry.seq} />}
    </details>
  );
}

function Bulk({ seq }: { seq: number }) {
  const { value, error } = useFetched<string>(`/runs/${useReview().view.run}/events/${seq}`);
  if (error) return <Problem text={error} />;
  return <pre className="output">{visible(value?.replaceAll("\r\n", "\n") ?? "")}</pre>;
}

function sentence(entry: Entry) {
  const { type, group, done = 0, failed } = entry;
  if (type === "Tested")
    return entry.finished && `${entry.purpose}: ${count(done, "test")}, ${failed} failed`;
  const [only, ...others] = entry.groups ?? [];
  return {
    Started: "Work began",
    Began: `${group} began`,
    Worked: `${others.length ? entry.step : only} ended`,
    Judged: `Verdict: ${entry.summary}`,
    RuleLearnt: `A rule was learnt for ${entry.step}`,
    Skipped: "The reviewer chose what to leave out",
    SentBack: `${group} was sent back`,
    StopAsked: `${group} was told to stop`,
    Applied: "Applied",
    Undone: "Undone",
  }[type];
}

export function GateDetail() {
  const { view, entries } = useReview();
  const told = entries.filter(sentence).slice(-ACTIVITY_SHOWN).reverse();
  return (
    <>
      <h2>Gate</h2>
      <p className="soft">Only a tree that has passed the whole suite is delivered.</p>
      <dl className="facts">
        {view.verdict && <Fact name="Tree" value={view.verdict.commit.slice(0, 10)} />}
        {view.usage.requests > 0 && <Fact name="Model" value={usageWords(view.usage)} />}
      </dl>
      <section className="card list" aria-label="Activity">
        <header className="row">
          <b className="grow">Activity</b>
          <span className="soft">{count(entries.length, "event")}</span>
        </header>
        {told.map((entry) => (
          <p key={entry.seq} className="row" data-seq={entry.seq}>
            <time className="faint">{new Date(entry.time * 1000).toLocaleTimeString("en-GB")}</time>
            <span className="clip">{sentence(entry)}</span>
          </p>
        ))}
      </section>
    </>
  );
}
