import { useReview } from "../review";
import { Badge, Empty } from "../shell/parts";
import { link } from "../shell/route";
import type { Entry, Measurement } from "../types";
import { count, duration, speedUp } from "../words";

const RATIOS = [0.01, 0.1, 0.25, 0.5, 1, 2, 4, 10, 100, 1000, 10000];
const percent = (share: number) => `${4 + 92 * share}%`;

function median(values: number[]) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(values.length - 1) >> 1] + sorted[values.length >> 1]) / 2;
}

/** Every measurement of `optimize`: the timings themselves, and the speed-up that they prove. */
export function Measurements() {
  const { view, entries } = useReview();
  const measured = entries.filter((entry) => entry.measurement);
  if (!measured.length) return <Empty title="Nothing has been measured yet" />;
  const groups = new Map(view.steps.flatMap((step) => step.groups.map((g) => [g.id, g])));
  const byGroup = Map.groupBy(measured, (entry) => (entry.attempt ? entry.group : ""));
  const least = Math.log(Math.min(0.8, ...measured.map((entry) => entry.measurement!.low)));
  const most = Math.log(Math.max(2, ...measured.map((entry) => entry.measurement!.high)));
  const share = (ratio: number) => (Math.log(ratio) - least) / (most - least);
  const ratios = RATIOS.filter((ratio) => share(ratio) >= 0 && share(ratio) <= 1);
  const labelled = ratios.filter((ratio) => most - least < 5 || Math.log10(ratio) % 1 === 0);

  const name = ({ group, attempt, measurement }: Entry) => {
    const what = measurement!.subject === "calls" ? "its own calls" : "the benchmark";
    return (
      <a href={link("run", view.run, "graph", group!)}>
        <b className="clip">{attempt ? groups.get(group!)?.name || group : `All of ${group}`}</b>
        <small className="soft">
          {attempt ? `attempt ${attempt}` : "merged"}, on {what}
        </small>
      </a>
    );
  };

  return (
    <main className="pane">
      <header className="toolbar row">
        <span className="grow">
          <b>{count(measured.length, "measurement")}</b>
          <span className="soft">, in alternating runs</span>
        </span>
        <span className="legend before">before</span>
        <span className="legend critical">after</span>
      </header>
      <div className="scroll stack">
        <div className="card plots">
          <div className="soft">
            <span>Group</span>
            <span>Time of each run, from zero</span>
            <span>Median</span>
            <svg aria-hidden>
              {labelled.map((ratio) => (
                <text key={ratio} x={percent(share(ratio))} y="70%">
                  {ratio}×
                </text>
              ))}
            </svg>
            <span>Speed-up</span>
          </div>
          {[...byGroup].flatMap(([group, own]) =>
            own.map((entry) => {
              const { before, after, ratio, low, high } = entry.measurement!;
              const [from, at, to] = [low, ratio, high].map((value) => percent(share(value)));
              const { status, growth } = groups.get(group!) ?? {};
              const last = entry.attempt === own.at(-1)!.attempt;
              return (
                <div key={entry.seq} data-testid="measurement">
                  {name(entry)}
                  <Timings measurement={entry.measurement!} />
                  <span className="soft">
                    {duration(median(before))} → {duration(median(after))}
                  </span>
                  <svg
                    role="img"
                    aria-label="Speed-up"
                    className={low > 1 ? "good" : high < 1 ? "bad" : "faint"}
                  >
                    {labelled.map((tick) => (
                      <line
                        key={tick}
                        className={tick === 1 ? "rule unit" : "rule"}
                        x1={percent(share(tick))}
                        x2={percent(share(tick))}
                        y2="100%"
                      />
                    ))}
                    <line x1={from} x2={to} y1="50%" y2="50%" />
                    <circle cx={at} cy="50%" r="4" />
                  </svg>
                  <span>
                    {speedUp(entry.measurement!)}
                    {last && growth && growth.before !== growth.after && (
                      <small
                        className="soft"
                        title={`How the time of ${growth.function} grows with its input`}
                      >
                        n<sup>{growth.before.toFixed(1)}</sup> → n
                        <sup>{growth.after.toFixed(1)}</sup>
                      </small>
                    )}
                  </span>
                  {status && <Badge status={last && status !== "idle" ? status : "dropped"} />}
                </div>
              );
            }),
          )}
        </div>
      </div>
    </main>
  );
}

function Timings({ measurement: { before, after } }: { measurement: Measurement }) {
  const longest = Math.max(...before, ...after);
  const dots = (seconds: number[], y: string, className: string) =>
    seconds.map((value, n) => (
      <circle key={n} className={className} cx={percent(value / longest)} cy={y} r="3">
        <title>{duration(value)}</title>
      </circle>
    ));
  return (
    <svg role="img" aria-label="Timings">
      <line className="rule" x1={percent(0)} x2={percent(0)} y2="100%" />
      {dots(before, "35%", "before")}
      {dots(after, "65%", "after")}
    </svg>
  );
}
