import { useState } from "react";
import { type Subject, useReview } from "../review";
import { Dialog, Icon } from "./parts";

/** Approve and reject, for a step, a group or a file. */
export function Decide({ subject, noun }: { subject: Subject; noun: string }) {
  const review = useReview();
  return (
    <span className="decide">
      <span className="faint">{noun}</span>
      <button
        className="quiet approve"
        aria-label={`Approve ${noun}`}
        title={`Approve this ${noun}`}
        aria-pressed={review.isApproved(subject)}
        disabled={!review.open || !review.view.verdict}
        onClick={() => review.approve(subject)}
      >
        <Icon name="check" />
      </button>
      <button
        className="quiet reject"
        aria-label={`Reject ${noun}`}
        title={`Reject this ${noun}`}
        aria-pressed={review.isRejected(subject)}
        disabled={!review.open}
        onClick={() => review.reject(subject)}
      >
        <Icon name="cross" />
      </button>
    </span>
  );
}

export function SendBack({ group }: { group: string }) {
  const { open, comment, comments } = useReview();
  return (
    <button
      className="quiet"
      aria-pressed={Object.hasOwn(comments, group)}
      disabled={!open}
      onClick={() => comment(group)}
    >
      <Icon name="back" /> Send back
    </button>
  );
}

export function CommentDialog() {
  const { commenting: group, comment, comments, sendBack } = useReview();
  const [text, setText] = useState(Object.hasOwn(comments, group) ? comments[group] : "");
  const save = async () => (await sendBack(group, text)) && comment("");
  return (
    <Dialog title={`Send ${group} back`} close={() => comment("")}>
      <textarea
        data-focus
        rows={5}
        aria-label="Comment"
        placeholder="What should the editor do differently?"
        value={text}
        onChange={(event) => setText(event.target.value)}
        onKeyDown={(event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && save()}
      />
      <footer className="row">
        <span className="soft grow">The editor tries again when you next gate.</span>
        <button className="primary" onClick={save}>
          Save comment <kbd>Ctrl ↵</kbd>
        </button>
      </footer>
    </Dialog>
  );
}
