
const { headline, footing, roots, lines } = data("checked");
const STATES = { safe: "pass", unsure: "unsure", "not-safe": "fail", "could-not-run": "error" };
const wordOf = (root) => root.verdict.replaceAll("-", " ");
const [ROW, BOX, GAP, LETTER, MOST_LETTERS] = [58, 44, 64, 7.9, 34];
const shortened = (text) => (text.length > MOST_LETTERS ? `…${text.slice(1 - MOST_LETTERS)}` : text);

// The edited files stand in the first column, and each root to the right of all that it reads.
function layOut() {
  const nodes = new Map(roots.map((root, number) => [root.name, { root, number, label: root.name, from: [] }]));
  const files = new Map();
  for (const node of nodes.values()) {
    const { edits, reads } = node.root;
    const key = edits.join("\n");
    const more = edits.length > 1 ? `and ${edits.length - 1} more` : "edited";
    if (key && !files.has(key)) files.set(key, { label: edits[0], title: key, below: more, from: [], column: 0 });
    if (key) node.from.push({ node: files.get(key), title: "" });
    for (const [name, outputs] of Object.entries(reads)) {
      if (nodes.has(name) && name !== node.label) node.from.push({ node: nodes.get(name), title: outputs.join(", ") });
    }
  }
  const columnOf = (node) => {
    if (node.column === undefined) {
      node.column = 1;
      node.column = 1 + Math.max(0, ...node.from.map((link) => columnOf(link.node)));
    }
    return node.column;
  };
  const columns = [];
  for (const node of [...files.values(), ...nodes.values()]) (columns[columnOf(node)] ??= []).push(node);
  let x = 1;
  for (const column of columns.filter(Boolean)) {
    const height = (node) => node.from.reduce((sum, link) => sum + (link.node.y ?? 0), 0) / (node.from.length || 1);
    const width = 20 + LETTER * Math.max(25, ...column.map((node) => shortened(node.label).length));
    column.sort((one, other) => height(one) - height(other));
    column.forEach((node, row) => Object.assign(node, { x, y: 1 + row * ROW, width }));
    x += width + GAP;
  }
  return { all: columns.flat(), width: x - GAP + 1 };
}

function drawLink(node, { node: from, title }) {
  const [x1, y1, x2, y2] = [from.x + from.width, from.y + BOX / 2, node.x, node.y + BOX / 2];
  const path = `M${x1} ${y1}C${x1 + GAP / 2} ${y1} ${x2 - GAP / 2} ${y2} ${x2} ${y2}m-7 -4l7 4l-7 4`;
  return svg("path", { class: "way", d: path }, title && svg("title", {}, title));
}

function drawNode({ root, number, label, title, below, x, y, width }) {
  const state = root ? STATES[root.verdict] : "file";
  const count = root?.destroys.length ? `, destroys ${root.destroys.length}` : "";
  const box = svg("g", { class: `root ${state}` },
    svg("title", {}, title ?? label),
    svg("rect", { x, y, width, height: BOX, rx: root ? 6 : 0 }),
    svg("text", { x: x + 10, y: y + 18 }, shortened(label)),
    svg("text", { x: x + 10, y: y + 35, class: "below" }, root ? `${sign(state)} ${wordOf(root)}${count}` : below));
  return root ? svg("a", { href: `#root-${number}` }, box) : box;
}

function picture() {
  const { all, width } = layOut();
  const height = Math.max(...all.map((node) => node.y)) + BOX + 1;
  const label = "The way that the change takes from the edited files through the roots";
  return scrolling(svg("svg", { viewBox: `0 0 ${width} ${height}`, width, height, role: "group", "aria-label": label },
    all.flatMap((node) => node.from.map((link) => drawLink(node, link))), all.map(drawNode)));
}

function section(root, number) {
  const reads = Object.entries(root.reads).map(([name, outputs]) =>
    html("p", {}, `It reads ${outputs.join(", ") || "the outputs"} of ${name}.`));
  return html("section", { id: `root-${number}` },
    html("h2", {}, tag(STATES[root.verdict], wordOf(root)), " ", root.name),
    html("p", {}, lines[number]), reads, root.details && scrolling(html("pre", {}, root.details)));
}

byId("overview").append(`${headline}.`);
build(byId("check"), {}, [roots.length > 0 && picture(), roots.map(section), footing.map((line) => html("p", { class: "quiet" }, line))]);
