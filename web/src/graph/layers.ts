export type Node = { id: string; waits: string[] };

/** Nodes in rows by depth, and the edges that no longer path implies. Each waits for earlier ones. */
export function layered<T extends Node>(nodes: T[]) {
  const depths = new Map<string, number>();
  const ancestors = new Map<string, Set<string>>();
  const edges: [string, string][] = [];
  for (const { id, waits } of nodes) {
    const implied = new Set(waits.flatMap((other) => [...ancestors.get(other)!]));
    for (const other of waits) if (!implied.has(other)) edges.push([other, id]);
    ancestors.set(id, new Set([...implied, ...waits]));
    depths.set(id, Math.max(-1, ...waits.map((other) => depths.get(other)!)) + 1);
  }
  return { rows: [...Map.groupBy(nodes, ({ id }) => depths.get(id)).values()], edges };
}
