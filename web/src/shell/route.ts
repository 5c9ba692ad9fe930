import { useSyncExternalStore } from "react";

const watch = (changed: () => void) => {
  addEventListener("hashchange", changed);
  return () => removeEventListener("hashchange", changed);
};

export const link = (...parts: string[]) => `#/${parts.map(encodeURIComponent).join("/")}`;
export const go = (...parts: string[]) => void (location.hash = link(...parts));

export function useRoute() {
  const hash = useSyncExternalStore(watch, () => location.hash);
  // As a query's value, a stray percent sign is no error.
  const decoded = (part: string) => new URLSearchParams(`=${part}`).get("") ?? "";
  return hash.split("/").slice(1).map(decoded);
}
