// Where a graph's nodes go: each connected part is a tree that grows sideways, a row to a leaf, so no names overlap.
// A graph that is deep and thin, as a line of ancestors is, would make too wide a tree, and runs downwards instead.

const ROW = 38;
const BETWEEN_TREES = 4;
const LADDER = { rungs: 4, abreast: 3, row: 68, gap: 24 }; // the fewest rungs, and the most nodes on one

/**
 * `nodes` are {id, width}, and `links` are {ends: [subject, object], width}, with the room that the link needs.
 * Returns a Map from id to {x, y, parent}; a ladder has no parents. Earlier nodes become roots first.
 * `sides` is [1] or [1, -1].
 */
export function layOut(nodes, links, sides) {
  const all = new Map(nodes.map((node) => [node.id, { ...node, links: [], children: [] }]));
  for (const { ends, width } of links) {
    ends.forEach((id, place) => all.get(id).links.push({ far: all.get(ends[1 - place]), width }));
  }
  let top = 0;
  for (const root of all.values()) {
    if (root.rows) continue;
    grow(root);
    const wings = sides.map((side) => ({ side, children: [], rows: 0 }));
    for (const child of root.children) {
      const wing = wings.reduce((least, each) => (each.rows < least.rows ? each : least));
      wing.children.push(child);
      wing.rows += child.rows;
    }
    const height = ROW * Math.max(1, ...wings.map(({ rows }) => rows));
    Object.assign(root, { x: -root.width / 2, y: top + height / 2 });
    for (const { children, side } of wings) place(children, root, side);
    top += height + BETWEEN_TREES;
  }
  const stated = links.map(({ ends }) => ends);
  const fromRoot = stated.map(([from, to]) => (all.get(from).parent?.id === to ? [to, from] : [from, to]));
  const trees = new Map([...all].map(([id, { x, y, parent }]) => [id, { x, y, parent: parent?.id }]));
  return ladder(all, stated) ?? ladder(all, fromRoot) ?? trees;
}

/** Each node goes below all that lead to it. Null if the graph is not of that shape, or has a cycle. */
function ladder(all, steps) {
  const rungs = [];
  const left = new Set(all.keys());
  while (left.size) {
    const rung = [...left].filter((id) => !steps.some(([from, to]) => to === id && left.has(from)));
    if (!rung.length || rung.length > LADDER.abreast) return null;
    for (const id of rung) left.delete(id);
    rungs.push(rung);
  }
  if (rungs.length < LADDER.rungs) return null;
  const width = (column) => Math.max(0, ...rungs.map((rung) => all.get(rung[column])?.width ?? 0));
  const x = (column) => column && x(column - 1) + (width(column - 1) + width(column)) / 2 + LADDER.gap;
  return new Map(rungs.flatMap((rung, row) => rung.map((id, column) => [id, { x: x(column), y: row * LADDER.row }])));
}

/** Breadth first. A node's `rows` is the number of leaves under it. */
function grow(root) {
  const reached = new Set([root]);
  for (const node of reached) {
    for (const { far, width } of node.links) {
      if (reached.has(far)) continue;
      reached.add(Object.assign(far, { parent: node, gap: width }));
      node.children.push(far);
    }
  }
  for (const node of [...reached].reverse()) node.rows = Math.max(1, rowsOf(node.children));
}

function place(children, parent, side) {
  const near = parent.x + side * (parent.width / 2 + Math.max(...children.map(({ gap }) => gap)));
  let top = parent.y - (ROW * rowsOf(children)) / 2;
  for (const child of children) {
    Object.assign(child, { x: near + (side * child.width) / 2, y: top + (ROW * child.rows) / 2 });
    place(child.children, child, side);
    top += ROW * child.rows;
  }
}

const rowsOf = (nodes) => nodes.reduce((sum, { rows }) => sum + rows, 0);
