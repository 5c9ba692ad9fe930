type TreeRow = { path: string; name: string; depth: number; folder: boolean };

/** Folders first. A folder that holds only another shares its row. */
export function treeOf(paths: string[], closed: string[], prefix = "", depth = 0): TreeRow[] {
  const byFolder = Map.groupBy(paths, (path) =>
    path.slice(0, path.indexOf("/", prefix.length) + 1),
  );
  const rows: TreeRow[] = [];
  for (const [first, inside] of byFolder) {
    if (!first) continue;
    const path = sharedFolder(first, inside);
    rows.push({ path, name: path.slice(prefix.length, -1), depth, folder: true });
    if (!closed.includes(path)) rows.push(...treeOf(inside, closed, path, depth + 1));
  }
  for (const path of byFolder.get("") ?? [])
    rows.push({ path, name: path.slice(prefix.length), depth, folder: false });
  return rows;
}

function sharedFolder(folder: string, paths: string[]): string {
  const deeper = paths[0].slice(0, paths[0].indexOf("/", folder.length) + 1);
  return deeper && paths.every((p) => p.startsWith(deeper)) ? sharedFolder(deeper, paths) : folder;
}
