import type { Entry, Step } from "../types";

export type Bar = {
  /** The group, or nothing for the gate's own work. */
  id: string;
  label: string;
  start: number;
  end: number;
  open: boolean;
  failed?: boolean;
};

const SHORTEST_MERGE = 0.5;

/** Seconds of work. The time that a run lay waiting for a reviewer is left out. */
export function barsOf(entries: Entry[], now?: number): Bar[] {
  const bars: Bar[] = [];
  const open = new Map<string | number, Bar>();
  let [clock, last] = [0, 0];
  const begin = (key: string | number, id: string, label: string) => {
    bars.push({ id, label, start: clock, end: clock, open: true });
    open.set(key, bars.at(-1)!);
  };
  const end = (key: string | number, failed?: boolean) => {
    Object.assign(open.get(key) ?? {}, { end: clock, open: false, failed });
    open.delete(key);
  };
  for (const entry of entries) {
    if (/^(Created|Skipped|Approved|Drafted|SentBack|Applied|Undone)$/.test(entry.type)) continue;
    const passed = entry.type === "Started" ? 0 : entry.time - last;
    // Between runs of the tests, the merger assembles the next tree and replays steps on it.
    const merging = !open.size && passed > SHORTEST_MERGE && /Tested|Judged/.test(entry.type);
    if (merging)
      bars.push({ id: "", label: "Merging", start: clock, end: clock + passed, open: false });
    clock += passed;
    last = entry.time;
    if (entry.type === "Started" || entry.type === "Judged")
      [...open.keys()].forEach((k) => end(k));
    if (entry.type === "Began") begin(entry.group!, entry.group!, entry.group!);
    if (entry.type === "Worked") [entry.step!, ...entry.groups!].forEach((key) => end(key));
    if (entry.type !== "Tested") continue;
    if (entry.finished) end(entry.number!, entry.failed! > 0);
    else if (!open.has(entry.number!)) begin(entry.number!, "", entry.purpose!);
  }
  for (const bar of open.values()) bar.end = clock + Math.max(0, (now ?? last) - last);
  return bars;
}

/** As few rows as hold the bars, so that their number is the parallelism. */
export function lanesOf(bars: Bar[]): Bar[][] {
  const lanes: Bar[][] = [];
  for (const bar of bars) {
    const free = lanes.find((lane) => lane.at(-1)!.end <= bar.start);
    if (free) free.push(bar);
    else lanes.push([bar]);
  }
  return lanes;
}

/** Back from the last bar, each time to the one that it waited for longest. */
export function criticalPath(bars: Bar[], steps: Step[]): Bar[] {
  const stepOf = new Map(steps.flatMap((s) => [s, ...s.groups].map(({ id }) => [id, s] as const)));
  const after = new Map(steps.flatMap((s) => s.groups.map((group) => [group.id, group.after])));
  const latest = (some: Bar[]) =>
    some.reduce<Bar | undefined>((a, b) => (a && a.end > b.end ? a : b), undefined);
  const path: Bar[] = [];
  for (let bar = latest(bars); bar;) {
    const { id, start } = bar;
    path.unshift(bar);
    const before = bars.slice(0, bars.indexOf(bar)).filter((other) => other.end <= start);
    const ahead = after.get(id) ?? [];
    const needed = before.filter(
      (other) =>
        ahead.includes(other.id) ||
        (!ahead.length && stepOf.get(id)?.waits.includes(stepOf.get(other.id)?.id ?? "")),
    );
    // What began well after its inputs were ready was waiting for a free worker, or a reviewer.
    const input = latest(needed);
    bar = input && start - input.end < 0.25 ? input : latest(before);
  }
  return path;
}
