import bash from "refractor/bash";
import { refractor } from "refractor/core";
import cpp from "refractor/cpp";
import css from "refractor/css";
import go from "refractor/go";
import java from "refractor/java";
import json from "refractor/json";
import python from "refractor/python";
import ruby from "refractor/ruby";
import rust from "refractor/rust";
import toml from "refractor/toml";
import typescript from "refractor/typescript";
import yaml from "refractor/yaml";
import type { Span } from "../types";

[bash, cpp, css, go, java, json, python, ruby, rust, toml, typescript, yaml].forEach((language) =>
  refractor.register(language),
);
refractor.alias({
  python: ["pyi"],
  typescript: ["tsx", "jsx", "mjs", "cjs"],
  rust: ["rs"],
  cpp: ["h", "cc", "hpp"],
});

const LONGEST_COLOURED = 1000;

type Piece = { text: string; token: string; marked: boolean };
type Node = ReturnType<typeof refractor.highlight>["children"][number];

function* tokens(nodes: Node[], token = ""): Generator<[string, string]> {
  for (const node of nodes) {
    if (node.type === "text") yield [node.value, token];
    if (node.type === "element")
      yield* tokens(node.children, (node.properties.className as string[])[1]);
  }
}

/** A line, cut where its colour or its marking changes. Marks count code points. */
export function pieces(line: string, path: string, marks: Span[] = []): Piece[] {
  const language = path.slice(path.lastIndexOf(".") + 1);
  const known = line.length <= LONGEST_COLOURED && refractor.registered(language);
  const coloured = known ? tokens(refractor.highlight(line, language).children) : [[line, ""]];
  const found: Piece[] = [];
  let at = 0;
  for (const [text, token] of coloured) {
    for (const character of text) {
      const marked = marks.some(([start, end]) => start <= at && at < end);
      const last = found.at(-1);
      if (last?.token === token && last.marked === marked) last.text += character;
      else found.push({ text: character, token, marked });
      at++;
    }
  }
  return found;
}
