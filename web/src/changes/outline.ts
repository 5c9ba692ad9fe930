import type { Fold, Located, Place, Reading, Step } from "../types";

export type Section = { step: Step; folds: Fold[]; sites: number; written: boolean };

export type Item = { key: string } & (
  | { kind: "findings" }
  | { kind: "finding"; located: Located }
  | { kind: "step"; section: Section }
  | { kind: "site"; fold: Fold; foldKey: string; place: Place; first: boolean }
);

/** The steps in the order of their folds, which puts a model's work first. */
export function sectionsOf({ files, folds }: Reading, steps: Step[]): Section[] {
  const byStep = Map.groupBy(folds, (fold) => files[fold.places[0][0]].step);
  const unchanged = steps.filter((step) => !byStep.has(step.id)).map((step) => step.id);
  return [...byStep.keys(), ...unchanged].map((id) => {
    const own = byStep.get(id) ?? [];
    return {
      step: steps.find((step) => step.id === id)!,
      folds: own,
      sites: own.reduce((sum, fold) => sum + fold.places.length, 0),
      written: own.some((fold) => files[fold.places[0][0]].written),
    };
  });
}

export function itemsOf(findings: Located[], sections: Section[], opened: string[]): Item[] {
  const items: Item[] = findings.length ? [{ kind: "findings", key: "findings" }] : [];
  findings.forEach((located, n) => items.push({ kind: "finding", key: `finding ${n}`, located }));
  for (const section of sections) {
    items.push({ kind: "step", key: `step ${section.step.id}`, section });
    section.folds.forEach((fold, n) => {
      const foldKey = `${section.step.id} ${n}`;
      const places = opened.includes(foldKey) ? fold.places : fold.places.slice(0, 1);
      places.forEach((place, m) =>
        items.push({ kind: "site", key: `site ${foldKey} ${m}`, fold, foldKey, place, first: !m }),
      );
    });
  }
  return items;
}
