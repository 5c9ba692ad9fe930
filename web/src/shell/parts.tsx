import { type ReactNode, useEffect, useRef } from "react";
import { statusName } from "../words";

const ICONS = {
  check: "M3 8.5l3.2 3.2L13 4.8",
  cross: "M4 4l8 8M12 4l-8 8",
  back: "M6 3L2.5 6.5 6 10M3 6.5h6.5a3.5 3.5 0 010 7H7",
  right: "M6 4l4 4-4 4",
  down: "M4 6l4 4 4-4",
  plus: "M8 3v10M3 8h10",
  warning: "M8 2l6.5 11.5h-13zM8 6.5v3M8 11.4v.1",
  theme: "M13.5 9.5A5.7 5.7 0 016.5 2.5a5.8 5.8 0 107 7z",
  keys: "M1.5 4h13v8h-13zM4 6.5h.1M6.7 6.5h.1M9.3 6.5h.1M12 6.5h.1M5 9.5h6",
};

export const Icon = ({ name }: { name: keyof typeof ICONS }) => (
  <svg className="icon" viewBox="0 0 16 16" aria-hidden>
    <path d={ICONS[name]} />
  </svg>
);

export const Dot = ({ status }: { status: string }) => (
  <span className="dot" data-status={status} title={statusName(status)} />
);

export const Badge = ({ status }: { status: string }) => (
  <span className="badge" data-status={status}>
    {statusName(status)}
  </span>
);

export const Empty = ({ title, children }: { title: string; children?: ReactNode }) => (
  <div className="empty">
    <h2>{title}</h2>
    {children}
  </div>
);

export const Problem = ({ text }: { text?: string }) =>
  text ? (
    <pre className="problem" role="alert">
      {text}
    </pre>
  ) : null;

export function Path({ path }: { path: string }) {
  const cut = path.lastIndexOf("/") + 1;
  return (
    <span className="path" title={path}>
      <span className="clip faint">{path.slice(0, cut)}</span>
      <span>{path.slice(cut)}</span>
    </span>
  );
}

type DialogProps = { title: string; close: () => void; children: ReactNode };

export function Dialog({ title, close, children }: DialogProps) {
  const element = useRef<HTMLDialogElement>(null);
  useEffect(() => {
    element.current?.showModal();
    element.current?.querySelector<HTMLElement>("[data-focus]:enabled")?.focus();
  }, []);
  return (
    <dialog ref={element} onClose={close} aria-label={title}>
      <header className="row">
        <h2 className="grow clip">{title}</h2>
        <button className="quiet" onClick={close} aria-label="Close">
          <Icon name="cross" />
        </button>
      </header>
      {children}
    </dialog>
  );
}

type ChoiceProps<T> = { label: string; options: Record<string, string>; value: T; set(v: T): void };

export const Segments = <T extends string>({ label, options, value, set }: ChoiceProps<T>) => (
  <div className="segments" role="group" aria-label={label}>
    {Object.entries(options).map(([key, name]) => (
      <button key={key} type="button" aria-pressed={key === value} onClick={() => set(key as T)}>
        {name}
      </button>
    ))}
  </div>
);
