import { Fragment, memo, useState } from "react";
import { useKept, useKeys } from "../shell/keys";
import { Icon, Segments } from "../shell/parts";
import type { Finding, Hunk } from "../types";
import { count, visible } from "../words";
import { pieces } from "./highlight";
import { paired, type Row, rowsOf } from "./rows";

const LINES_AT_FIRST = 200;
const KINDS: Record<string, string> = { "+": "added", "-": "removed", "\\": "remark" };

export function useLayout() {
  const [layout, setLayout] = useKept("layout", "unified");
  useKeys({ s: () => setLayout(layout === "split" ? "unified" : "split") });
  const options = { unified: "Unified", split: "Split" };
  const control = <Segments label="Layout" options={options} value={layout} set={setLayout} />;
  return [layout === "split", control] as const;
}

type Props = { path: string; hunk: Hunk; site?: number[]; split: boolean; findings?: Finding[] };

export const Diff = memo(({ path, hunk, site, split, findings = [] }: Props) => {
  const [most, setMost] = useState(LINES_AT_FIRST);
  const all = rowsOf(withoutEndings(hunk), site);
  const flagged = (row?: Row) => findings.filter(({ line }) => line === row?.new);
  const rows = all.slice(0, Math.max(most, all.findLastIndex((row) => flagged(row).length) + 1));
  const lines = split ? paired(rows) : rows.map((row) => [row]);
  return (
    <div className={split ? "diff split" : "diff"}>
      {lines.map((sides, n) => (
        <Fragment key={n}>
          <div className="line">
            <Side path={path} row={sides[0]} numbers={split ? ["old"] : ["old", "new"]} />
            {split && <Side path={path} row={sides[1]} numbers={["new"]} />}
          </div>
          {flagged(sides[Number(split)]).map((finding, m) => (
            <FindingNote key={m} finding={finding} />
          ))}
        </Fragment>
      ))}
      {all.length > rows.length && (
        <button className="quiet more" onClick={() => setMost(rows.length + 2000)}>
          Show more of the other {count(all.length - rows.length, "line")}
        </button>
      )}
    </div>
  );
});

/** Where every line ends in a carriage return, none of them is a change. */
const withoutEndings = (hunk: Hunk): Hunk =>
  hunk.lines.every((line) => line.endsWith("\r"))
    ? { ...hunk, lines: hunk.lines.map((line) => line.slice(0, -1)) }
    : hunk;

function Side({ path, row, numbers }: { path: string; row?: Row; numbers: ("old" | "new")[] }) {
  if (!row) return <div className="side absent" />;
  // A carriage return is shown only where it is what changed.
  const ending = [...row.text].length;
  const text = row.marks?.some(([, end]) => end === ending)
    ? row.text
    : row.text.replace(/\r$/, "");
  return (
    <div className={`side ${KINDS[row.sign] ?? ""}`}>
      {numbers.map((side) => (
        <span key={side} className="number">
          {row[side]}
        </span>
      ))}
      <span className="sign">{row.sign}</span>
      <code>
        {pieces(text, row.sign === "\\" ? "" : path, row.marks).map((piece, n) => (
          <span key={n} data-token={piece.token} className={piece.marked ? "mark" : undefined}>
            {visible(piece.text)}
          </span>
        ))}
      </code>
    </div>
  );
}

export const FindingNote = ({ finding }: { finding: Finding }) => (
  <div className="finding">
    <Icon name="warning" />
    <span className="grow">{finding.message}</span>
    <span className="mono faint">{finding.kind}</span>
  </div>
);
