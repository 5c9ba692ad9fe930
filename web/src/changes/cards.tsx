import { fileSubject, groupSubject, type Review, useReview } from "../review";
import { Decide, SendBack } from "../shell/Decide";
import { Badge, Icon, Path } from "../shell/parts";
import { link } from "../shell/route";
import type { FileChange, Fold, Located, Place, Shape } from "../types";
import { count, visible } from "../words";
import { Diff, FindingNote } from "./Diff";
import type { Section } from "./outline";
import { firstChanged, rowsOf } from "./rows";

const EDITS_SHOWN = 3;
const REASONS_SHOWN = 5;

export const tally = ({ sites, folds }: Section) =>
  sites ? `${count(sites, "site")}, ${count(folds.length, "shape")}` : "no change";

export const isLeftOut = (review: Review, file: FileChange) =>
  [fileSubject(file), groupSubject(file.group), groupSubject(file.step)].some(review.isRejected);

export function StepHeading({ section }: { section: Section }) {
  const { step } = section;
  const { run } = useReview().view;
  const troubled = step.groups.filter(({ status }) => /held|failed|blocked/.test(status));
  return (
    <header className="heading">
      <div className="row">
        <h2 className="clip">{step.id}</h2>
        <span className="tag">{step.kind}</span>
        {section.written && <span className="tag written">model-written</span>}
        {step.status !== "done" && <Badge status={step.status} />}
        <span className="soft grow">{tally(section)}</span>
        <Decide subject={groupSubject(step.id)} noun="step" />
      </div>
      <p className="soft">{step.summary}</p>
      {troubled.slice(0, REASONS_SHOWN).map((group) => (
        <a key={group.id} className="row reason" href={link("run", run, "graph", group.id)}>
          <Badge status={group.status} />
          <b>{group.name}</b>
          <span className="clip soft">{group.reason.split("\n")[0]}</span>
        </a>
      ))}
      {troubled.length > REASONS_SHOWN && (
        <a href={link("run", run, "graph", step.id)}>and {troubled.length - REASONS_SHOWN} more</a>
      )}
    </header>
  );
}

export function FindingCard({ located, split }: { located: Located; split: boolean }) {
  const { finding, excerpt, group } = located;
  const { run } = useReview().view;
  return (
    <article className="card">
      {finding.file && (
        <header className="row">
          <Path path={finding.file + (finding.line ? `:${finding.line}` : "")} />
          <span className="grow" />
          <a className="soft source" href={link("run", run, "graph", group)}>
            {group}
          </a>
        </header>
      )}
      {excerpt ? (
        <Diff path={finding.file ?? ""} hunk={excerpt} split={split} findings={[finding]} />
      ) : (
        <FindingNote finding={finding} />
      )}
    </article>
  );
}

type SiteProps = {
  file: FileChange;
  place: Place;
  /** Given for the site that stands for its shape. */
  fold?: Fold;
  open: boolean;
  toggle: () => void;
  split: boolean;
};

export function SiteCard({ file, place: [, number, site], fold, open, toggle, split }: SiteProps) {
  const review = useReview();
  const hunk = file.hunks[number];
  const line = hunk && firstChanged(rowsOf(hunk, site));
  const suffix = /\.\w+$/.exec(file.path)?.[0] ?? "";
  const many = fold && fold.places.length > 1;
  return (
    <article className={fold ? "card" : "card repeat"} data-left-out={isLeftOut(review, file)}>
      {many && (
        <button className="fold row" aria-expanded={open} onClick={toggle}>
          <Icon name={open ? "down" : "right"} />
          <b>{count(fold.places.length, "site")}</b>
          <span className="soft">
            in {count(new Set(fold.places.map(([n]) => n)).size, `${suffix} file`)}
          </span>
          {fold.shape && <ShapeWords shape={fold.shape} />}
        </button>
      )}
      <header className="row">
        {fold && !many && <span className="tag odd">only one</span>}
        <a className="clip" href={link("run", review.view.run, "files", file.path)}>
          <Path path={file.path + (line ? `:${line}` : "")} />
        </a>
        <FileFacts file={file} />
        <span className="grow" />
        <GroupControls file={file} />
        <Decide subject={fileSubject(file)} noun="file" />
      </header>
      {hunk && <Diff path={file.path} hunk={hunk} site={site} split={split} />}
    </article>
  );
}

export const FileFacts = ({ file }: { file: FileChange }) => (
  <>
    {file.notes.map((note) => (
      <span key={note} className="tag clip">
        {note === "moved" ? `moved from ${file.old_path}` : note}
      </span>
    ))}
    {file.status !== "done" && <Badge status={file.status} />}
  </>
);

export const GroupControls = ({ file }: { file: FileChange }) => (
  <>
    {file.written && <SendBack group={file.group} />}
    {file.group !== file.step && <Decide subject={groupSubject(file.group)} noun="group" />}
  </>
);

function ShapeWords({ shape }: { shape: Shape }) {
  const short = (text: string) => visible(text.slice(0, 60)).replace(/\n\s*/g, "↵").trim() || "␣";
  return (
    <span className="shape clip">
      {shape.edits.slice(0, EDITS_SHOWN).map(([gone, come], n) => (
        <span key={n}>
          {gone && <del>{short(gone)}</del>}
          {come && <ins>{short(come)}</ins>}
        </span>
      ))}
      {shape.edits.length > EDITS_SHOWN && "… "}
      {shape.within && <span className="tag">in a {shape.within}</span>}
    </span>
  );
}
