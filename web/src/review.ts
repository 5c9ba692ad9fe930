import { createContext, use, useEffect, useRef, useState } from "react";
import { follow, post } from "./api";
import type { Chosen, Draft, Entry, View } from "./types";

/** A step or group, or a file under each of its names. */
export type Subject = { kind: keyof Chosen; names: string[] };

const NOTHING: Chosen = { groups: [], files: [] };
const NO_DRAFT: Draft = { rejected: NOTHING, restored: NOTHING, comments: {} };

const has = (chosen: Chosen, { kind, names }: Subject) => chosen[kind].includes(names[0]);

function withOnly(chosen: Chosen, { kind, names }: Subject, wanted: boolean): Chosen {
  const others = chosen[kind].filter((name) => !names.includes(name));
  return { ...chosen, [kind]: wanted ? [...others, ...new Set(names)] : others };
}

const size = ({ groups, files }: Chosen) => groups.length + files.length;

/** A value that the journal holds. A new one shows at once, until the feed brings its event. */
function useJournaled<T>(stored: T, seq: number, send: (value: T) => Promise<number | undefined>) {
  const [own, setOwn] = useState<{ value: T; until: number }>();
  const set = async (value: T) => {
    const mine = { value, until: Infinity };
    setOwn(mine);
    const until = await send(value);
    setOwn((latest) => (latest === mine ? { value, until: until ?? 0 } : latest));
    return !!until;
  };
  return [own && seq < own.until ? own.value : stored, set] as const;
}

/** The reviewer's decisions. Rejections and comments are a draft until a gate is asked for. */
export function useDecisions(view: View, seq: number) {
  const [notice, say] = useState<{ text: string; bad?: boolean }>();
  const [busy, setBusy] = useState(false);
  const [commenting, comment] = useState("");
  const commit = view.verdict?.commit ?? "";
  const seen = useRef(commit);
  useEffect(() => {
    if (commit && seen.current && commit !== seen.current)
      say({ text: "The change was revised and gated again. Earlier approvals have lapsed." });
    seen.current = commit || seen.current;
  }, [commit]);
  const open = view.status !== "RUNNING" && !busy;

  // One after another, so that a gate is never asked for before the draft that it is to honour.
  const queue = useRef<Promise<unknown>>(Promise.resolve());
  const ask = <T>(what: string, body?: unknown) =>
    (queue.current = queue.current
      .then(() => post<T>(`/runs/${view.run}/${what}`, body))
      .catch((error) => void say({ text: error.message, bad: true })));

  const work = async (what: string, body?: unknown) => {
    setBusy(true);
    say(undefined);
    const errand = await ask<string>(what, body);
    const ended = errand ? await follow(errand).catch(() => null) : null;
    if (ended?.code && !ended.output && ended.code !== 130) say({ text: ended.log, bad: true });
    setBusy(false);
  };

  const [draft, setDraft] = useJournaled(view.draft, seq, (next) => ask<number>("draft", next));
  const [approved, setApproved] = useJournaled(view.approved, seq, (next) =>
    ask<number>("approve", { ...next, commit }),
  );
  const isRejected = (subject: Subject) =>
    has(draft.rejected, subject) || (has(view.skipped, subject) && !has(draft.restored, subject));
  const setRejected = (subject: Subject, wanted: boolean) => {
    const recorded = has(view.skipped, subject);
    const rejected = withOnly(draft.rejected, subject, wanted && !recorded);
    setDraft({
      ...draft,
      rejected,
      restored: withOnly(draft.restored, subject, recorded && !wanted),
    });
  };

  return {
    open,
    busy,
    notice,
    say,
    ask,
    commenting,
    comment,
    approved,
    comments: draft.comments,
    pending: size(draft.rejected) + size(draft.restored) + Object.keys(draft.comments).length,
    isApproved: (subject: Subject) => has(approved, subject),
    isRejected,
    approve(subject: Subject) {
      if (!open || !commit) return;
      if (isRejected(subject)) setRejected(subject, false);
      setApproved(withOnly(approved, subject, !has(approved, subject)));
    },
    reject(subject: Subject) {
      if (!open) return;
      if (has(approved, subject)) setApproved(withOnly(approved, subject, false));
      setRejected(subject, !isRejected(subject));
    },
    sendBack(group: string, text: string) {
      const { [group]: _, ...others } = draft.comments;
      return setDraft({ ...draft, comments: text.trim() ? { ...others, [group]: text } : others });
    },
    discard: () => setDraft(NO_DRAFT),
    gate: (only: string[] = []) => work("decide", { commit, only }),
    resume: () => work("resume"),
  };
}

export type Review = ReturnType<typeof useDecisions> & { view: View; entries: Entry[] };
export const ReviewContext = createContext<Review>(null!);
export const useReview = () => use(ReviewContext);

export const groupSubject = (id: string): Subject => ({ kind: "groups", names: [id] });
export const fileSubject = (file: { path: string; old_path: string }): Subject => ({
  kind: "files",
  names: [file.path, file.old_path],
});
