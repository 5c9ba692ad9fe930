import { useEffect, useState } from "react";
import { followServer, token } from "./moved";
import type { Entry, News, View } from "./types";

const address = (path: string) => `/api${path}?token=${encodeURIComponent(token)}`;
const GONE = 4404;

async function answer<T>(path: string, request?: RequestInit): Promise<T> {
  const response = await fetch(address(path), request).catch(() => {
    throw new Error("The server does not answer. Start it again: shippies-coord ui");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

export const get = <T>(path: string) => answer<T>(path);
export const post = <T>(path: string, body: unknown = "") =>
  answer<T>(path, { method: "POST", body: JSON.stringify(body) });

/** Fetched again when `version` changes. The old value stays meanwhile, but is not `fresh`. */
export function useFetched<T>(path: string, version: unknown = "") {
  const [got, setGot] = useState<{ value?: T; error?: string; version?: unknown }>({});
  useEffect(() => {
    let wanted = true;
    get<T>(path).then(
      (value) => wanted && setGot({ value, version }),
      (error) => wanted && setGot((old) => ({ ...old, error: error.message })),
    );
    return () => void (wanted = false);
  }, [path, version]);
  return { ...got, fresh: got.version === version };
}

/** Follow a command that the server started, to its end or until it has told enough. */
export async function follow(errand: string, enough: (news: News) => boolean = () => false) {
  for (;;) {
    const news = await get<News>(`/errands/${errand}`);
    if (enough(news) || news.code !== null) return news;
    await new Promise((wake) => setTimeout(wake, 250));
  }
}

export type Feed = { view?: View; entries: Entry[]; link: "open" | "lost" | "gone" };

/** A run's events. After a break it asks for those after the last one that it has. */
export function useFeed(run: string): Feed {
  const [feed, setFeed] = useState<Feed>({ entries: [], link: "open" });
  useEffect(() => {
    let last = 0;
    let socket: WebSocket;
    let retry: number;
    const connect = () => {
      socket = new WebSocket(`ws://${location.host}${address(`/runs/${run}/after/${last}`)}`);
      socket.onmessage = ({ data }) => {
        const { view, entries } = JSON.parse(data) as Required<Feed>;
        last = entries.at(-1)?.seq ?? last;
        setFeed((old) => ({ view, entries: old.entries.concat(entries), link: "open" }));
      };
      socket.onclose = ({ code }) => {
        setFeed((old) => ({ ...old, link: code === GONE ? "gone" : "lost" }));
        if (code !== GONE) retry = setTimeout(() => (followServer(), connect()), 700);
      };
    };
    connect();
    return () => {
      clearTimeout(retry);
      socket.onclose = socket.onmessage = null;
      socket.close();
    };
  }, [run]);
  return feed;
}
