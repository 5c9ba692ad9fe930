import { useEffect, useState } from "react";
import { useReview } from "../review";
import { Empty } from "../shell/parts";
import { link } from "../shell/route";
import { count, duration } from "../words";
import { type Bar, barsOf, criticalPath, lanesOf } from "./bars";

/** Round numbers from zero, about `most` of them. */
function ticks(limit: number, most = 8) {
  const unit = 10 ** Math.floor(Math.log10(limit / most));
  const step = unit * [1, 2, 5, 10].find((factor) => limit / (unit * factor) <= most)!;
  return Array.from({ length: Math.ceil((0.95 * limit) / step) }, (_, n) => n * step);
}

const timeTicks = (seconds: number) =>
  seconds > 240 ? ticks(seconds / 60).map((minutes) => minutes * 60) : ticks(seconds);

export function Timeline() {
  const { view, entries } = useReview();
  const running = view.status === "RUNNING";
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = running ? setInterval(() => setNow(Date.now), 500) : undefined;
    return () => clearInterval(timer);
  }, [running]);

  const bars = barsOf(entries, running ? now / 1000 : undefined);
  if (!bars.length) return <Empty title="Nothing has been worked yet" />;
  const total = bars.reduce((most, bar) => Math.max(most, bar.end), 0.001);
  const share = (seconds: number) => `${(100 * seconds) / total}%`;
  const path = criticalPath(bars, view.steps);
  const critical = new Set(path);
  const work = bars.filter((bar) => bar.id);
  const workers = lanesOf(work);
  const sum = (some: Bar[]) => some.reduce((seconds, bar) => seconds + bar.end - bar.start, 0);
  const statuses = new Map(view.steps.flatMap((s) => s.groups.map((g) => [g.id, g.status])));
  const failed = (bar: Bar) => bar.failed || /failed|held/.test(statuses.get(bar.id) ?? "");
  const to = (bar: Bar) => link("run", view.run, "graph", bar.id);

  const band = (name: string, lanes: Bar[][]) => (
    <section aria-label={name}>
      <h3>{name}</h3>
      {lanes.map((lane, n) => (
        <div key={n} className="lane">
          {lane.map((bar, m) => (
            <a
              key={m}
              href={to(bar)}
              tabIndex={-1}
              title={`${bar.label}: ${duration(bar.end - bar.start)}`}
              style={{ left: share(bar.start), width: share(bar.end - bar.start) }}
              data-critical={critical.has(bar)}
              data-failed={failed(bar)}
              data-open={bar.open && running}
            >
              {(bar.end - bar.start) / total > 0.05 && bar.label}
            </a>
          ))}
        </div>
      ))}
    </section>
  );

  return (
    <main className="panes">
      <section className="pane">
        <header className="toolbar row">
          <span className="grow">
            <b>{duration(total)}</b> in all
            <span className="soft">
              , for {duration(sum(work))} of editing, up to {count(workers.length, "group")} at once
            </span>
          </span>
          <span className="legend critical">critical path</span>
          <span className="legend">other work</span>
          <span className="legend failed">failed</span>
        </header>
        <div className="scroll stack">
          <div className="card chart">
            <div className="axis">
              {timeTicks(total).map((tick) => (
                <span key={tick} style={{ left: share(tick) }}>
                  {tick ? duration(tick) : 0}
                </span>
              ))}
            </div>
            {band("Groups", workers)}
            {band("Gate", lanesOf(bars.filter((bar) => !bar.id)))}
          </div>
        </div>
      </section>
      <aside className="detail narrow">
        <h2>Critical path</h2>
        <p className="soft">The chain of work that set the run's length.</p>
        <div className="card list">
          {path.map((bar, n) => (
            <a key={n} className="row" href={to(bar)}>
              <span className="clip grow">{bar.label}</span>
              <span className="soft">{duration(bar.end - bar.start)}</span>
            </a>
          ))}
        </div>
      </aside>
    </main>
  );
}
