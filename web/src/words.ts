import type { Measurement, Usage } from "./types";

export const count = (number: number, noun: string) =>
  `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export function duration(seconds: number) {
  if (seconds < 1) return `${Number((seconds * 1000).toPrecision(3))} ms`;
  if (seconds < 60) return `${Number(seconds.toFixed(1))} s`;
  const whole = Math.round(seconds);
  return `${Math.floor(whole / 60)} min${whole % 60 ? ` ${whole % 60} s` : ""}`;
}

export function spent({ input_tokens, output_tokens, cost }: Usage) {
  const price = cost ? ` · $${cost.toFixed(cost < 1 ? 4 : 2)}` : "";
  return count(input_tokens + output_tokens, "token") + price;
}

export function speedUp({ ratio, low, high }: Measurement) {
  const [at, from, to] = [ratio, low, high].map((value) => Number(value.toPrecision(3)));
  return `${at}× (${from} – ${to})`;
}

const STATUSES: Record<string, string> = {
  held: "held back",
  skipped: "rejected",
  idle: "no change",
};
export const statusName = (status: string) => STATUSES[status] ?? status;

/** Characters that hide or reorder code are spelt out. */
export const visible = (text: string) =>
  text.replace(
    /[\0-\x08\x0b-\x1f\x7f-\x9f\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff]/g,
    (odd) => `‹U+${odd.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}›`,
  );
