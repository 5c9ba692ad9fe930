import { FindingNote } from "../changes/Diff";
import { Dag } from "../graph/Dag";
import { Dot } from "../shell/parts";
import type { Finding } from "../types";
import { count, visible } from "../words";

type Planned = {
  id: string;
  type: string;
  summary: string;
  after: string[];
  status: string;
  reason: string;
  groups: { files: string[] }[];
};
type Preview = { steps: Planned[]; findings: Finding[]; diff: string };
export type Checked = { text: string; preview: Preview };

const LINES_SHOWN = 400;
const FINDINGS_SHOWN = 20;
const EXAMPLE = `steps:
  - type: rename
    symbol: shop.pricing.calc_total
    to: total_price`;

type Props = {
  text: string;
  setText: (text: string) => void;
  /** Only while it is of the text as it stands, so that what is approved is what runs. */
  preview?: Preview;
  busy: boolean;
  check: () => void;
  run: () => void;
};

export const PlanEditor = ({ text, setText, preview, busy, check, run }: Props) => (
  <section className="card padded">
    <div className="row">
      <h2>The plan</h2>
      <span className="soft grow">Edit it freely, or paste your own.</span>
      <button disabled={busy || !text.trim()} onClick={check}>
        Check
      </button>
      <button className="primary" disabled={busy || !preview} onClick={run}>
        Approve and run
      </button>
    </div>
    <textarea
      className="mono"
      aria-label="Plan"
      spellCheck={false}
      rows={Math.min(24, Math.max(5, text.split("\n").length + 1))}
      placeholder={EXAMPLE}
      value={text}
      onChange={(event) => setText(event.target.value)}
    />
    {preview && <Previewed preview={preview} />}
  </section>
);

function Previewed({ preview }: { preview: Preview }) {
  const lines = preview.diff.split(/\r?\n/);
  const tone = (line: string) => ({ "+": "good", "-": "bad", "@": "faint" })[line[0]];
  return (
    <>
      <div className="canvas">
        <Dag
          nodes={preview.steps.map((step) => ({ ...step, waits: step.after }))}
          box={(step) => (
            <div className="card node">
              <span className="row">
                <Dot status={step.status === "done" ? "waiting" : step.status} />
                <b className="clip">{step.id}</b>
                <span className="tag">{step.type}</span>
                <small className="soft grow end">
                  {count(step.groups.flatMap((group) => group.files).length, "file")}
                </small>
              </span>
              <p className="soft clip">{step.summary}</p>
              {step.reason && <pre className="bad">{step.reason}</pre>}
            </div>
          )}
        />
      </div>
      {preview.findings.slice(0, FINDINGS_SHOWN).map((finding, n) => {
        const place = [finding.file, finding.line].filter(Boolean).join(":");
        return <FindingNote key={n} finding={{ ...finding, kind: place }} />;
      })}
      {preview.diff && (
        <pre className="output">
          {lines.slice(0, LINES_SHOWN).map((line, n) => (
            <span key={n} className={tone(line)}>{`${visible(line)}\n`}</span>
          ))}
          {lines.length > LINES_SHOWN && `… and ${count(lines.length - LINES_SHOWN, "more line")}`}
        </pre>
      )}
    </>
  );
}
