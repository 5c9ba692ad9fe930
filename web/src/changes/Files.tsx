import { useVirtualizer } from "@tanstack/react-virtual";
import { useEffect, useMemo, useRef, useState } from "react";
import { fileSubject, useReview } from "../review";
import { Decide } from "../shell/Decide";
import { clamp, useKeys } from "../shell/keys";
import { Dot, Empty, Icon, Path } from "../shell/parts";
import { go, link } from "../shell/route";
import type { FileChange, Finding, Hunk, Reading } from "../types";
import { FileFacts, GroupControls, isLeftOut } from "./cards";
import { Diff, FindingNote, useLayout } from "./Diff";
import { rowsOf } from "./rows";
import { treeOf } from "./tree";

const ROW = 24;

/** Every hunk, file by file. */
export function Files({ reading, path: asked }: { reading: Reading; path: string }) {
  const review = useReview();
  const [filter, setFilter] = useState("");
  const [closed, setClosed] = useState<string[]>([]);
  const byPath = useMemo(() => Map.groupBy(reading.files, (file) => file.path), [reading]);
  const rows = useMemo(() => {
    const wanted = (path: string) => path.toLowerCase().includes(filter.toLowerCase());
    return treeOf([...byPath.keys()].filter(wanted).sort(), closed);
  }, [byPath, filter, closed]);
  const paths = rows.filter((row) => !row.folder).map((row) => row.path);
  const path = byPath.has(asked) ? asked : paths[0];
  const changes = byPath.get(path);
  const findings = Map.groupBy(reading.findings, ({ finding }) => finding.file);
  const scroller = useRef<HTMLDivElement>(null);
  const search = useRef<HTMLInputElement>(null);
  const list = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW,
    overscan: 10,
  });
  useEffect(() => {
    const shown = rows.findIndex((row) => row.path === path);
    if (shown >= 0) list.scrollToIndex(shown);
  }, [path]);

  const open = (n: number) =>
    paths.length && go("run", review.view.run, "files", paths[clamp(n, paths.length)]);
  const written = changes?.find((change) => change.written);
  useKeys({
    j: () => open(paths.indexOf(path) + 1),
    k: () => open(paths.indexOf(path) - 1),
    a: changes && (() => review.approve(fileSubject(changes[0]))),
    x: changes && (() => review.reject(fileSubject(changes[0]))),
    c: written && (() => review.comment(written.group)),
    "/": () => search.current?.focus(),
  });
  const toggle = (folder: string) =>
    setClosed(closed.includes(folder) ? closed.filter((c) => c !== folder) : [...closed, folder]);

  return (
    <>
      <nav className="aside tree" aria-label="Files">
        <input
          ref={search}
          type="search"
          placeholder={`Filter ${byPath.size} files`}
          value={filter}
          onChange={(event) => setFilter(event.target.value)}
          onKeyDown={({ key, currentTarget }) => {
            if (key === "Enter") open(0);
            if (key === "Enter" || key === "Escape") currentTarget.blur();
          }}
        />
        <div className="scroll" ref={scroller}>
          <div className="virtual" style={{ height: list.getTotalSize() }}>
            {list.getVirtualItems().map(({ index, start }) => {
              const row = rows[index];
              const style = { top: start, height: ROW, paddingLeft: 8 + 12 * row.depth };
              return row.folder ? (
                <button key={row.path} style={style} onClick={() => toggle(row.path)}>
                  <Icon name={closed.includes(row.path) ? "right" : "down"} />
                  <span className="clip soft">{row.name}</span>
                </button>
              ) : (
                <a
                  key={row.path}
                  style={style}
                  href={link("run", review.view.run, "files", row.path)}
                  aria-current={row.path === path}
                >
                  <Leaf
                    name={row.name}
                    changes={byPath.get(row.path)!}
                    flagged={findings.has(row.path)}
                  />
                </a>
              );
            })}
          </div>
        </div>
      </nav>
      {changes ? (
        <File changes={changes} findings={findings.get(path) ?? []} />
      ) : (
        <Empty title="No file matches" />
      )}
    </>
  );
}

function Leaf({
  name,
  changes,
  flagged,
}: {
  name: string;
  changes: FileChange[];
  flagged: boolean;
}) {
  const review = useReview();
  const lines = changes.flatMap((change) => change.hunks.flatMap((hunk) => hunk.lines));
  const total = (sign: string) => lines.filter((line) => line[0] === sign).length;
  const troubled = changes.find(({ status }) => status !== "done" && status !== "skipped");
  const out = changes.every((change) => isLeftOut(review, change));
  return (
    <>
      <span className="slot">
        {review.isApproved(fileSubject(changes[0])) && <Icon name="check" />}
      </span>
      <span className={out ? "clip grow struck" : "clip grow"}>{name}</span>
      {troubled && <Dot status={troubled.status} />}
      {flagged && (
        <span className="warn">
          <Icon name="warning" />
        </span>
      )}
      <small className="good">+{total("+")}</small>
      <small className="bad">−{total("-")}</small>
    </>
  );
}

function File({ changes, findings }: { changes: FileChange[]; findings: Reading["findings"] }) {
  const review = useReview();
  const [split, layoutControl] = useLayout();
  const { path } = changes[0];
  const within = (change: FileChange, hunk: Hunk): Finding[] =>
    findings
      .filter(({ group }) => group === change.group)
      .map(({ finding }) => finding)
      .filter(({ line }) => rowsOf(hunk).some((row) => row.new === line));
  const placed = changes.flatMap((change) => change.hunks.flatMap((hunk) => within(change, hunk)));
  return (
    <section className="pane">
      <header className="toolbar row">
        <Path path={path} />
        <span className="grow" />
        <Decide subject={fileSubject(changes[0])} noun="file" />
        {layoutControl}
      </header>
      <div className="scroll stack" key={path}>
        {findings
          .filter(({ finding }) => !placed.includes(finding))
          .map(({ finding, excerpt }, n) => (
            <article key={n} className="card">
              {excerpt ? (
                <Diff path={path} hunk={excerpt} split={split} findings={[finding]} />
              ) : (
                <FindingNote finding={finding} />
              )}
            </article>
          ))}
        {changes.map((change) => (
          <article key={change.group} className="card" data-left-out={isLeftOut(review, change)}>
            <header className="row">
              <a className="clip" href={link("run", review.view.run, "graph", change.group)}>
                <b>{change.group}</b>
              </a>
              {change.written && <span className="tag written">model-written</span>}
              <FileFacts file={change} />
              <span className="grow" />
              <GroupControls file={change} />
            </header>
            {change.hunks.map((hunk, n) => (
              <div key={n} className="hunk">
                {(n > 0 || hunk.heading) && <p className="clip">⋯ {hunk.heading}</p>}
                <Diff path={path} hunk={hunk} split={split} findings={within(change, hunk)} />
              </div>
            ))}
          </article>
        ))}
      </div>
    </section>
  );
}
