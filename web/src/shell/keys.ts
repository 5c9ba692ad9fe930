import { useEffect, useEffectEvent, useState } from "react";

/** Single keys, unless the reader is typing or a dialog is open. */
export function useKeys(actions: Record<string, (() => unknown) | false | undefined>) {
  const pressed = useEffectEvent((event: KeyboardEvent) => {
    const target = event.target as HTMLElement;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (target.matches("input, textarea") || document.querySelector("dialog[open]")) return;
    const action = actions[event.key];
    if (action) {
      event.preventDefault();
      action();
    }
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent) => pressed(event);
    addEventListener("keydown", listener);
    return () => removeEventListener("keydown", listener);
  }, []);
}

/** Text that outlasts a reload: in this browser, or with `sessionStorage` in this tab. */
export function useKept(name: string, usual: string, storage = localStorage) {
  const [value, setValue] = useState(() => storage.getItem(name) ?? usual);
  const keep = (text: string) => {
    setValue(text);
    storage.setItem(name, text);
  };
  return [value, keep] as const;
}

export const clamp = (value: number, length: number) => Math.max(0, Math.min(length - 1, value));
