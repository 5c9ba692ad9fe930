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

/** A preference that this browser keeps. */
export function usePreference(name: string, usual: string) {
  const [value, setValue] = useState(() => localStorage.getItem(name) ?? usual);
  const choose = (chosen: string) => {
    localStorage.setItem(name, chosen);
    setValue(chosen);
  };
  return [value, choose] as const;
}

export const clamp = (value: number, length: number) => Math.max(0, Math.min(length - 1, value));
