import { useEffect, useRef, useState } from "react";
import { follow, post } from "../api";
import { go } from "../shell/route";
import type { News } from "../types";

type Form = { command: string; text?: string; paths?: string[]; benchmark?: string };

/** One command at a time. As soon as it has begun a run, the page goes there. */
export function useErrand() {
  const [state, setState] = useState<{ id?: string; log?: string; error?: string }>({});
  const [doing, setDoing] = useState("");
  const shown = useRef(true);
  useEffect(() => () => void (shown.current = false), []);

  async function start<T>(what: Form): Promise<T | undefined> {
    setDoing(what.command);
    setState({});
    try {
      const id = await post<string>("/errands", what);
      const visit = (run?: string | null) => run && shown.current && go("run", run);
      const ended = await follow(id, ({ log, run }: News) => {
        setState({ id, log });
        return !!run;
      });
      if (ended.run) return void visit(ended.run);
      if (!ended.output) throw new Error(ended.log || "It was stopped.");
      const result = JSON.parse(ended.output);
      setState({});
      // A scaffold's run belongs to the new repository, which this server does not show.
      if (what.command !== "scaffold") visit(result.run);
      return result;
    } catch (error) {
      setState({ error: (error as Error).message });
    } finally {
      setDoing("");
    }
  }

  const cancel = () => post(`/errands/${state.id}/cancel`).catch(() => {});
  return { ...state, doing, start, cancel };
}
