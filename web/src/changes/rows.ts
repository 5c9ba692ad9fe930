import type { Hunk, Span } from "../types";

export type Row = { sign: string; text: string; old?: number; new?: number; marks?: Span[] };

const CONTEXT = 2;

/** A hunk's numbered lines, or only one site's and the unchanged ones around it. */
export function rowsOf(hunk: Hunk, site?: number[]): Row[] {
  let { old, new: fresh } = hunk;
  const rows = hunk.lines.map((line, n) => ({
    sign: line[0],
    text: line.slice(1),
    old: " -".includes(line[0]) ? old++ : undefined,
    new: " +".includes(line[0]) ? fresh++ : undefined,
    marks: hunk.marks[n],
  }));
  if (!site) return rows;
  const own = new Set(site);
  const first = site.reduce((a, b) => Math.min(a, b)) - CONTEXT;
  const last = site.reduce((a, b) => Math.max(a, b)) + CONTEXT;
  return rows.filter(
    ({ sign }, n) => own.has(n) || (first <= n && n <= last && !/[-+]/.test(sign)),
  );
}

/** Side by side: each removed line beside the one that takes its place. */
export function paired(rows: Row[]): [Row?, Row?][] {
  const pairs: [Row?, Row?][] = [];
  let free = 0;
  for (const row of rows) {
    if (row.sign === "-") pairs.push([row]);
    else if (row.sign === "+") (pairs[free++] ??= [])[1] = row;
    else free = pairs.push([row, row]);
  }
  return pairs;
}

export function firstChanged(rows: Row[]) {
  return rows.find((row) => row.sign === "+")?.new ?? rows.find((row) => row.sign === "-")?.old;
}
