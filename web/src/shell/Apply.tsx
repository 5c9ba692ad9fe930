import { type SubmitEvent, useState } from "react";
import { post, useFetched } from "../api";
import { useReview } from "../review";
import { count } from "../words";
import { Dialog, Problem, Segments } from "./parts";

const TARGETS = { tree: "Working tree", branch: "New branch", owners: "A branch for each owner" };
const EFFECTS: Record<string, string> = {
  tree: "Writes the files, all or none, and never over newer work. You can undo it.",
  branch: "Makes a commit for each step, on top of HEAD. Your files stay as they are.",
  owners: "Splits by CODEOWNERS, and gates each branch. This runs the suite several times.",
};

export function ApplyDialog({ close }: { close: () => void }) {
  const review = useReview();
  // The approval is for the tree that was on screen when this opened, whatever happens after.
  const [view] = useState(review.view);
  const verdict = view.verdict!;
  const [to, setTo] = useState("tree");
  const [branch, setBranch] = useState(`shippies/${view.run}`);
  const [accepted, accept] = useState(verdict.by_choice);
  const [withHeld, setWithHeld] = useState(false);
  const [state, setState] = useState<{ busy?: boolean; error?: string }>({});
  const held = withHeld && to !== "owners";
  const commit = held ? verdict.with_held : verdict.commit;
  const unfinished = view.steps.filter((step) => step.status !== "done").length;

  async function apply(event: SubmitEvent) {
    event.preventDefault();
    setState({ busy: true });
    try {
      const body = { commit, to, branch, accept_review: accepted, include_held: held };
      review.say({ text: await post<string>(`/runs/${view.run}/apply`, body) });
      close();
    } catch (error) {
      setState({ error: (error as Error).message });
    }
  }

  return (
    <Dialog title="Apply the change" close={close}>
      <form onSubmit={apply}>
        <p>
          {verdict.tested}, on tree <code>{verdict.commit.slice(0, 10)}</code>. Your approval holds
          for that tree only.
        </p>
        <Segments label="Where" options={TARGETS} value={to} set={setTo} />
        <p className="soft">{EFFECTS[to]}</p>
        {to !== "tree" && (
          <label>
            {to === "branch" ? "Branch name" : "Prefix of the branch names"}
            <input className="mono" value={branch} onChange={(e) => setBranch(e.target.value)} />
          </label>
        )}
        {!verdict.by_choice && (
          <label className="row">
            <input
              type="checkbox"
              data-focus
              checked={accepted}
              onChange={() => accept(!accepted)}
            />
            I accept this REVIEW: {count(verdict.findings, "finding")}, {count(unfinished, "step")}{" "}
            not done
          </label>
        )}
        {verdict.with_held !== verdict.commit && to !== "owners" && (
          <label className="row">
            <input type="checkbox" checked={withHeld} onChange={() => setWithHeld(!withHeld)} />
            Add the held-back work, which has not passed the gate
          </label>
        )}
        <Problem text={state.error} />
        <footer className="row">
          <span className="grow" />
          <button className="primary" data-focus disabled={!accepted || state.busy}>
            {state.busy ? "Applying…" : "Approve and apply"}
          </button>
        </footer>
      </form>
    </Dialog>
  );
}

export function DescriptionDialog({ close }: { close: () => void }) {
  const { value, error } = useFetched<string>(`/runs/${useReview().view.run}/description`);
  const [copied, setCopied] = useState(false);
  const copy = () => navigator.clipboard.writeText(value ?? "").then(() => setCopied(true));
  return (
    <Dialog title="Description for a pull request" close={close}>
      <Problem text={error} />
      <pre className="output">{value}</pre>
      <footer className="row">
        <code className="soft grow">shippies-coord show --markdown</code>
        <button className="primary" data-focus onClick={copy}>
          {copied ? "Copied" : "Copy"}
        </button>
      </footer>
    </Dialog>
  );
}
