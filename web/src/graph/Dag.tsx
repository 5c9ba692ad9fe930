import { type ReactNode, useLayoutEffect, useMemo, useRef, useState } from "react";
import { layered, type Node } from "./layers";

/** Boxes that the browser lays out, and curves drawn between where they fell. */
export function Dag<T extends Node>({ nodes, box }: { nodes: T[]; box: (node: T) => ReactNode }) {
  const { rows, edges } = useMemo(() => layered(nodes), [nodes]);
  const frame = useRef<HTMLDivElement>(null);
  const [curves, setCurves] = useState("");
  useLayoutEffect(() => {
    const draw = () => {
      const found = [...frame.current!.querySelectorAll<HTMLElement>("[data-node]")];
      const boxes = new Map(found.map((element) => [element.dataset.node, element]));
      setCurves(edges.map(([from, to]) => curve(boxes.get(from)!, boxes.get(to)!)).join(""));
    };
    const observer = new ResizeObserver(draw);
    observer.observe(frame.current!);
    return () => observer.disconnect();
  }, [edges]);
  return (
    <div className="dag" ref={frame}>
      <svg aria-hidden>
        <path d={curves} />
      </svg>
      {rows.map((row, n) => (
        <div key={n} className="layer">
          {row.map((node) => (
            <div key={node.id} data-node={node.id}>
              {box(node)}
            </div>
          ))}
        </div>
      ))}
    </div>
  );
}

function curve(from: HTMLElement, to: HTMLElement) {
  const [x1, x2] = [from, to].map((box) => box.offsetLeft + box.offsetWidth / 2);
  const [y1, y2] = [from.offsetTop + from.offsetHeight, to.offsetTop];
  const bend = y2 - 26;
  return `M${x1} ${y1}V${bend}C${x1} ${bend + 16} ${x2} ${y2 - 22} ${x2} ${y2 - 6}V${y2}m-3-4l3 4 3-4`;
}
