import { useEffect, useState } from "react";
import { type Feed, useFeed, useFetched } from "../api";
import { Changes } from "../changes/Changes";
import { Files } from "../changes/Files";
import { Graph } from "../graph/Graph";
import { Measurements } from "../measure/Measurements";
import { ReviewContext, useDecisions } from "../review";
import { Timeline } from "../timeline/Timeline";
import type { Reading, View } from "../types";
import { CommentDialog } from "./Decide";
import { useKeys } from "./keys";
import { Empty, Problem } from "./parts";
import { go, link } from "./route";
import { RunBar, Tray } from "./RunBar";

type Props = { run: string; tab?: string; subject?: string };

export function RunPage(props: Props) {
  const feed = useFeed(props.run);
  if (feed.link === "gone") return <Empty title={`There is no run ${props.run}`} />;
  if (!feed.view) return feed.link === "lost" && <Empty title="Waiting for the server" />;
  return <Loaded {...props} feed={feed} view={feed.view} />;
}

function Loaded({ run, tab, subject = "", feed, view }: Props & { feed: Feed; view: View }) {
  const decisions = useDecisions(view, feed.entries.at(-1)?.seq ?? 0);
  const changed = view.verdict && view.verdict.with_held !== view.base;
  const [usual] = useState(changed || view.verdict?.findings ? "changes" : "graph");
  const shown = tab ?? usual;
  const tabs = ["changes", "files", "graph", "timeline"];
  if (view.steps.some(({ kind }) => kind === "optimize")) tabs.push("measurements");
  useKeys(Object.fromEntries(tabs.map((name, n) => [n + 1, () => go("run", run, name)])));
  useEffect(() => {
    document.title = `${view.status} · ${view.name || run} · Shippies`;
    return () => void (document.title = "Shippies");
  }, [view.status, view.name, run]);

  return (
    <ReviewContext value={{ ...decisions, view, entries: feed.entries }}>
      <RunBar>
        {tabs.map((name) => (
          <a key={name} href={link("run", run, name)} aria-current={name === shown && "page"}>
            {name[0].toUpperCase() + name.slice(1)}
          </a>
        ))}
      </RunBar>
      {feed.link === "lost" && (
        <p className="banner" role="status">
          The connection is lost. Trying again; nothing will be missed.
        </p>
      )}
      <Problem text={view.verdict?.error} />
      {(shown === "changes" || shown === "files") && (
        <Read run={run} tab={shown} subject={subject} feed={feed} />
      )}
      {shown === "graph" && <Graph selected={subject} />}
      {shown === "timeline" && <Timeline />}
      {shown === "measurements" && <Measurements />}
      <Tray />
      {decisions.commenting && <CommentDialog />}
    </ReviewContext>
  );
}

function Read({ run, tab, subject, feed }: Required<Props> & { feed: Feed }) {
  const latest = feed.entries.findLast(({ type }) => /Worked|Judged|Skipped/.test(type))?.seq;
  const [version, setVersion] = useState(latest);
  const { value, error, fresh } = useFetched<Reading>(`/runs/${run}/reading`, version);
  // One request at a time, however fast the groups finish.
  useEffect(() => void ((fresh || error) && setVersion(latest)), [fresh, error, latest]);
  if (!value) return <Problem text={error} />;
  if (!value.files.length && !value.findings.length)
    return <Empty title={feed.view?.verdict ? "This run changed nothing" : "No changes yet"} />;
  return (
    <main className="panes" aria-busy={!fresh} inert={!fresh && !!feed.view?.verdict}>
      {tab === "files" ? <Files reading={value} path={subject} /> : <Changes reading={value} />}
    </main>
  );
}
