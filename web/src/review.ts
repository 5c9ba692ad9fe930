import { createContext, use, useEffect, useRef, useState } from "react";
import { follow, post } from "./api";
import type { Chosen, Entry, View } from "./types";

/** A step or group, or a file under each of its names. */
export type Subject = { kind: keyof Chosen; names: string[] };
type Draft = { skipped: Chosen; comments: Record<string, string> };

const has = (chosen: Chosen, { kind, names }: Subject) => chosen[kind].includes(names[0]);

function withOnly(chosen: Chosen, { kind, names }: Subject, wanted: boolean): Chosen {
  const others = chosen[kind].filter((name) => !names.includes(name));
  return { ...chosen, [kind]: wanted ? [...others, ...new Set(names)] : others };
}

const differing = (a: string[], b: string[]) =>
  a.filter((name) => !b.includes(name)).length + b.filter((name) => !a.includes(name)).length;

const distance = (a: Chosen, b: Chosen) =>
  differing(a.groups, b.groups) + differing(a.files, b.files);

/** The reviewer's decisions. Rejections and comments wait here until the next gate is asked for. */
export function useDecisions(view: View) {
  const [kept, keep] = useState<Draft & { on: string }>();
  const [ticked, tick] = useState<{ on: string; approved: Chosen }>();
  const [notice, say] = useState<{ text: string; bad?: boolean }>();
  const [busy, setBusy] = useState(false);
  const [commenting, comment] = useState("");
  const commit = view.verdict?.commit ?? "";
  const on = JSON.stringify(view.skipped);
  const draft: Draft = kept?.on === on ? kept : { skipped: view.skipped, comments: {} };
  // Ticks show at once and go to the server in order; its copy takes over when it has caught up.
  const approved = ticked?.on === commit ? ticked.approved : view.approved;
  const sending = useRef<Promise<unknown>>(Promise.resolve());
  if (ticked && !distance(ticked.approved, view.approved)) tick(undefined);
  const seen = useRef(commit);
  useEffect(() => {
    if (commit && seen.current && commit !== seen.current)
      say({ text: "The change was revised and gated again. Earlier approvals have lapsed." });
    seen.current = commit || seen.current;
  }, [commit]);
  const open = view.status !== "RUNNING" && !busy;

  const ask = async <T>(what: string, body?: unknown) => {
    try {
      return { answer: await post<T>(`/runs/${view.run}/${what}`, body) };
    } catch (error) {
      say({ text: (error as Error).message, bad: true });
    }
  };

  const work = async (what: string, body?: unknown) => {
    setBusy(true);
    say(undefined);
    const started = await ask<string>(what, body);
    if (started) {
      if (what === "decide") keep(undefined);
      const ended = await follow(started.answer).catch(() => null);
      if (ended?.code && !ended.output && ended.code !== 130) say({ text: ended.log, bad: true });
    }
    setBusy(false);
  };

  const setApproved = async (subject: Subject, wanted: boolean) => {
    const next = withOnly(approved, subject, wanted);
    tick({ on: commit, approved: next });
    sending.current = sending.current.then(() => ask("approve", { ...next, commit }));
    if (!(await sending.current)) tick(undefined);
  };

  const setRejected = (subject: Subject, wanted: boolean) =>
    keep({ ...draft, on, skipped: withOnly(draft.skipped, subject, wanted) });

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
    pending: distance(draft.skipped, view.skipped) + Object.keys(draft.comments).length,
    isApproved: (subject: Subject) => has(approved, subject),
    isRejected: (subject: Subject) => has(draft.skipped, subject),
    approve(subject: Subject) {
      if (!open || !commit) return;
      if (has(draft.skipped, subject)) setRejected(subject, false);
      setApproved(subject, !has(approved, subject));
    },
    reject(subject: Subject) {
      if (!open) return;
      if (has(approved, subject)) setApproved(subject, false);
      setRejected(subject, !has(draft.skipped, subject));
    },
    sendBack(group: string, text: string) {
      const { [group]: _, ...others } = draft.comments;
      keep({ ...draft, on, comments: text.trim() ? { ...others, [group]: text } : others });
    },
    discard: () => keep(undefined),
    gate: (only: string[] = []) =>
      work("decide", { skipped: draft.skipped, comments: draft.comments, commit, only }),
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
