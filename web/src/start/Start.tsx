import { useState } from "react";
import { useKept } from "../shell/keys";
import { Problem, Segments } from "../shell/parts";
import { useErrand } from "./errand";
import { type Checked, PlanEditor } from "./PlanEditor";

type Mode = { name: string; about: string; prompt?: string; paths?: string; action: string };

type Result = {
  plan?: string;
  answer?: string;
  problems?: string[];
  status?: string;
  error?: string;
};

const MODES: Record<string, Mode> = {
  plan: {
    name: "Plan",
    about: "A model writes a plan for your goal. Nothing runs until you have read and approved it.",
    prompt: "Rename calc_total to total_price, and use pathlib throughout services/",
    action: "Write a plan",
  },
  fix: { name: "Fix", about: "Make the failing tests pass, without touching them.", action: "Fix" },
  feature: {
    name: "Feature",
    about: "Tests that fail are written first, and then the code that makes them pass.",
    prompt: "Refunds may be partial, but never more than was paid",
    action: "Build it",
  },
  scaffold: {
    name: "Scaffold",
    about: "A new repository from a specification, tests first. It is written out if it passes.",
    prompt: "What the project must do",
    paths: "New folder, such as ../orders",
    action: "Scaffold",
  },
  optimize: {
    name: "Optimize",
    about: "Make code faster. A change is kept only if measurement proves the gain.",
    paths: "Paths, separated by commas (default: all)",
    action: "Optimize",
  },
  explain: {
    name: "Explain",
    about: "Answer a question about the code. Nothing is changed.",
    prompt: "How does an order get its price?",
    action: "Explain",
  },
};
const NAMES = Object.fromEntries(Object.entries(MODES).map(([key, mode]) => [key, mode.name]));

export function Start() {
  const errand = useErrand();
  const [command, setCommand] = useState("plan");
  const [text, setText] = useKept("instruction", "", sessionStorage);
  const [form, setForm] = useState({ paths: "", benchmark: "" });
  const [plan, setPlan] = useKept("plan", "", sessionStorage);
  const [checked, setChecked] = useState<Checked>();
  const [said, setSaid] = useState<Result>();
  const mode = MODES[command];
  const ready = !errand.doing && (!mode.prompt || command === "explain" || !!text.trim());
  const field = (name: keyof typeof form) => ({
    value: form[name],
    onChange: (event: { target: { value: string } }) =>
      setForm({ ...form, [name]: event.target.value }),
  });

  async function check(text: string) {
    const preview = await errand.start<Checked["preview"]>({ command: "check", text });
    setChecked(preview && { text, preview });
  }

  async function start() {
    if (!ready) return;
    setSaid(undefined);
    const paths = (command === "scaffold" ? [form.paths] : form.paths.split(",")).map((p) =>
      p.trim(),
    );
    const result = await errand.start<Result>({
      command,
      text: mode.prompt ? text : "",
      paths: mode.paths ? paths.filter(Boolean) : [],
      benchmark: command === "optimize" ? form.benchmark : "",
    });
    if (command === "plan" && result?.plan) {
      setPlan(result.plan);
      await check(result.plan);
    } else if (command === "scaffold" && result) {
      const review = `To review it: shippies-coord -C ${form.paths} ui`;
      setSaid({
        answer: `The run in ${form.paths} ended as ${result.status}.\n${review}`,
        problems: [result.error ?? ""],
      });
    } else setSaid(result);
  }

  return (
    <main className="sheet">
      <h1>New work</h1>
      <form
        className="card padded"
        onSubmit={(event) => (event.preventDefault(), start())}
        onKeyDown={(event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && start()}
      >
        <Segments label="Mode" options={NAMES} value={command} set={setCommand} />
        <p className="soft">{mode.about}</p>
        {mode.prompt && (
          <textarea
            autoFocus
            rows={3}
            aria-label="Instruction"
            placeholder={mode.prompt}
            value={text}
            onChange={(event) => setText(event.target.value)}
          />
        )}
        {mode.paths && (
          <label>
            {mode.paths}
            <input className="mono" required={command === "scaffold"} {...field("paths")} />
          </label>
        )}
        {command === "optimize" && (
          <label>
            Benchmark command (default: the model writes a workload)
            <input className="mono" {...field("benchmark")} />
          </label>
        )}
        <footer className="row">
          <span className="soft grow">
            {command !== "scaffold" && "Your checkout is left alone until you apply."}
          </span>
          <button className="primary" disabled={!ready}>
            {mode.action} <kbd>Ctrl ↵</kbd>
          </button>
        </footer>
      </form>
      {errand.doing && (
        <div className="card padded row" role="status">
          <span className="dot" data-status="running" />
          <span className="grow clip">
            {errand.log?.trim().split("\n").at(-1) || `Running ${errand.doing}…`}
          </span>
          <button disabled={!errand.id} onClick={errand.cancel}>
            Stop
          </button>
        </div>
      )}
      <Problem text={errand.error} />
      {said?.answer && <pre className="card padded">{said.answer}</pre>}
      <Problem text={said?.problems?.join("\n")} />
      {command === "plan" && (
        <PlanEditor
          text={plan}
          setText={setPlan}
          preview={checked?.text === plan ? checked.preview : undefined}
          busy={!!errand.doing}
          check={() => check(plan)}
          run={() => errand.start({ command: "run", text: plan })}
        />
      )}
    </main>
  );
}
