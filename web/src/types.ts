/** What the server sends: see coordinator/web/feed.py and coordinator/review/reading.py. */

export type Usage = { requests: number; input_tokens: number; output_tokens: number; cost: number };
export type Chosen = { groups: string[]; files: string[] };

export type Draft = { rejected: Chosen; restored: Chosen; comments: Record<string, string> };

export type Group = {
  id: string;
  name: string;
  status: string;
  reason: string;
  files: number;
  file: string;
  growth: { function: string; before: number; after: number } | null;
  after: string[];
  usage: Usage | null;
};

export type Step = {
  id: string;
  kind: string;
  summary: string;
  edited: boolean;
  waits: string[];
  status: string;
  groups: Group[];
};

export type Tested = {
  number: number;
  purpose: string;
  whole: boolean;
  done: number;
  total: number;
  failed: number;
  finished: boolean;
};

export type Verdict = {
  commit: string;
  with_held: string;
  tested: string;
  findings: number;
  error: string;
  by_choice: boolean;
};

export type View = {
  run: string;
  name: string;
  status: string;
  base: string;
  steps: Step[];
  verdict: Verdict | null;
  testing: Tested[];
  usage: Usage;
  projected: Usage | null;
  seconds: number;
  skipped: Chosen;
  draft: Draft;
  approved: Chosen;
  applied: string;
  branches: string[];
  unfinished: boolean;
};

export type Measurement = {
  subject: string;
  before: number[];
  after: number[];
  ratio: number;
  low: number;
  high: number;
};

export type Entry = Partial<Tested> & {
  seq: number;
  time: number;
  type: string;
  step?: string;
  group?: string;
  groups?: string[];
  attempt?: number;
  role?: string;
  summary?: string;
  comment?: string;
  detail?: boolean;
  tier?: string;
  model?: string;
  usage?: Usage;
  measurement?: Measurement;
};

export type Span = [number, number];
export type Hunk = {
  old: number;
  new: number;
  heading: string;
  lines: string[];
  marks: Record<number, Span[]>;
};

export type FileChange = {
  path: string;
  old_path: string;
  notes: string[];
  step: string;
  group: string;
  status: string;
  written: boolean;
  hunks: Hunk[];
};

export type Shape = { edits: [string, string][]; within: string };
export type Place = [file: number, hunk: number, lines: number[]];
export type Fold = { shape: Shape | null; places: Place[] };
export type Finding = { kind: string; message: string; file: string | null; line: number | null };
export type Located = { finding: Finding; group: string; excerpt: Hunk | null };
export type Reading = { files: FileChange[]; folds: Fold[]; findings: Located[] };

export type Overview = {
  run: string;
  name: string;
  status: string;
  created: number;
  files: number;
  applied: boolean;
};

export type News = { code: number | null; output: string; log: string; run: string | null };
