// Where a graph's nodes go: each connected part is a tree that grows sideways, a row to a leaf, so no names overlap.

const ROW = 38;
const BETWEEN_TREES = 4;

/**
 * `nodes` are {id, width}, and `links` are {ends: [id, id], width}, with the room that the link needs.
 * Returns a Map from id to {x, y, parent}. Earlier nodes become roots first; `sides` is [1] or [1, -1].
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
  return new Map([...all].map(([id, { x, y, parent }]) => [id, { x, y, parent: parent?.id }]));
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
