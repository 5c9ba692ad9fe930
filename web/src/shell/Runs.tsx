import { useEffect, useState } from "react";
import { useFetched } from "../api";
import { followServer } from "../moved";
import type { Overview } from "../types";
import { count } from "../words";
import { clamp, useKeys } from "./keys";
import { Badge, Empty, Problem } from "./parts";
import { link } from "./route";

const when = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export function Runs() {
  const [round, setRound] = useState(0);
  const { value: runs, error } = useFetched<Overview[]>("/runs", round);
  useEffect(() => {
    if (error) followServer();
    const timer = setTimeout(() => setRound((last) => last + 1), 3000);
    return () => clearTimeout(timer);
  }, [round]);
  const move = (by: number) => {
    const rows = [...document.querySelectorAll<HTMLElement>(".runs a")];
    rows[clamp(rows.indexOf(document.activeElement as HTMLElement) + by, rows.length)]?.focus();
  };
  useKeys({ j: () => move(1), k: () => move(-1) });

  if (runs?.length === 0) return <Empty title="No runs yet">Press n to start one.</Empty>;
  return (
    <main className="sheet">
      <h1>Runs</h1>
      <Problem text={error} />
      <div className="card runs">
        {runs?.map((run) => (
          <a key={run.run} href={link("run", run.run)}>
            <Badge status={run.status} />
            <b className="clip">{run.name || "Unnamed plan"}</b>
            <span className="soft">{run.applied && "applied"}</span>
            <span className="soft">{count(run.files, "file")}</span>
            <span className="soft">{when.format(run.created * 1000)}</span>
            <span className="mono faint">{run.run}</span>
          </a>
        ))}
      </div>
    </main>
  );
}
