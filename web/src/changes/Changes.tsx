import { useVirtualizer } from "@tanstack/react-virtual";
import { useMemo, useRef, useState } from "react";
import { fileSubject, groupSubject, useReview } from "../review";
import { clamp, useKeys } from "../shell/keys";
import { Dot, Icon } from "../shell/parts";
import type { Reading } from "../types";
import { count, statusName } from "../words";
import { FindingCard, SiteCard, StepHeading, tally } from "./cards";
import { useLayout } from "./Diff";
import { type Item, itemsOf, sectionsOf } from "./outline";

/** The whole change in one list: the findings, then one site of each shape. */
export function Changes({ reading }: { reading: Reading }) {
  const review = useReview();
  const [split, layoutControl] = useLayout();
  const [opened, setOpened] = useState<string[]>([]);
  const [cursor, setCursor] = useState("");
  const { steps } = review.view;
  const sections = useMemo(() => sectionsOf(reading, steps), [reading, steps]);
  const items = useMemo(() => itemsOf(reading.findings, sections, opened), [sections, opened]);
  const scroller = useRef<HTMLDivElement>(null);
  const list = useVirtualizer({
    count: items.length,
    getScrollElement: () => scroller.current,
    getItemKey: (n) => items[n].key,
    estimateSize: () => 190,
    overscan: 2,
    paddingEnd: 96,
    scrollPaddingEnd: 72,
  });

  const at = items.findIndex((item) => item.key === cursor);
  const select = (n: number, align: "auto" | "start" = "auto") => {
    setCursor(items[n].key);
    list.scrollToIndex(n, { align });
  };
  const jump = (key: string) =>
    select(
      items.findIndex((item) => item.key === key),
      "start",
    );
  const toggle = (key: string) => {
    setOpened(opened.includes(key) ? opened.filter((other) => other !== key) : [...opened, key]);
    setCursor(`site ${key} 0`);
  };
  const item: Item | undefined = items[at];
  const file = item?.kind === "site" ? reading.files[item.place[0]] : undefined;
  const subject =
    item?.kind === "step" ? groupSubject(item.section.step.id) : file && fileSubject(file);
  useKeys({
    j: () => select(clamp(at + 1, items.length)),
    k: () => select(clamp(at - 1, items.length)),
    o: item?.kind === "site" && (() => toggle(item.foldKey)),
    a: subject && (() => review.approve(subject)),
    x: subject && (() => review.reject(subject)),
    c: file?.written && (() => review.comment(file.group)),
  });

  const top = list.getVirtualItemForOffset((list.scrollOffset ?? 0) + 40)?.index ?? 0;
  const reached = items.slice(0, top + 1).findLast(({ kind }) => /^(step|findings)$/.test(kind));
  const sites = sections.reduce((sum, section) => sum + section.sites, 0);
  const paths = new Set(reading.files.map(({ path }) => path));
  return (
    <>
      <nav className="aside outline" aria-label="Steps">
        {reading.findings.length > 0 && (
          <button aria-current={reached?.key === "findings"} onClick={() => jump("findings")}>
            <span className="warn">
              <Icon name="warning" />
            </span>
            <b>{count(reading.findings.length, "finding")}</b>
          </button>
        )}
        {sections.map((section) => {
          const { id, status } = section.step;
          const rejected = review.isRejected(groupSubject(id));
          return (
            <button
              key={id}
              aria-current={reached?.key === `step ${id}`}
              onClick={() => jump(`step ${id}`)}
            >
              <Dot status={status} />
              <b className={rejected ? "clip struck" : "clip"}>{id}</b>
              {review.isApproved(groupSubject(id)) && <Icon name="check" />}
              <small>{status === "done" ? tally(section) : statusName(status)}</small>
            </button>
          );
        })}
      </nav>
      <section className="pane">
        <header className="toolbar row">
          <span className="grow" data-testid="tally">
            <b>{count(reading.folds.length, "shape")}</b> to read
            <span className="soft">
              , for {count(sites, "site")} in {count(paths.size, "file")}
            </span>
          </span>
          <span className="faint hints">
            <kbd>j</kbd> <kbd>k</kbd> move <kbd>o</kbd> open <kbd>a</kbd> approve <kbd>x</kbd>{" "}
            reject
          </span>
          {layoutControl}
        </header>
        <div className="scroll" ref={scroller}>
          <div className="virtual" style={{ height: list.getTotalSize() }}>
            {list.getVirtualItems().map(({ index, start }) => {
              const item = items[index];
              return (
                <div
                  key={item.key}
                  className={index === at ? "item cursor" : "item"}
                  data-index={index}
                  ref={list.measureElement}
                  style={{ top: start }}
                  onMouseDown={() => setCursor(item.key)}
                >
                  {item.kind === "findings" && (
                    <header className="heading">
                      <h2>Findings</h2>
                      <p className="soft">What the tests could not settle.</p>
                    </header>
                  )}
                  {item.kind === "finding" && <FindingCard located={item.located} split={split} />}
                  {item.kind === "step" && <StepHeading section={item.section} />}
                  {item.kind === "site" && (
                    <SiteCard
                      file={reading.files[item.place[0]]}
                      place={item.place}
                      fold={item.first ? item.fold : undefined}
                      open={opened.includes(item.foldKey)}
                      toggle={() => toggle(item.foldKey)}
                      split={split}
                    />
                  )}
                </div>
              );
            })}
          </div>
        </div>
      </section>
    </>
  );
}
