
const { headline, footing, roots, lines } = data("checked");
const STATES = { safe: "pass", unsure: "unsure", "not-safe": "fail", "could-not-run": "error" };
const wordOf = (root) => root.verdict.replaceAll("-", " ");

function nodeOf(root, number) {
  const state = STATES[root.verdict];
  const count = root.destroys.length ? `, destroys ${root.destroys.length}` : "";
  const texts = [["name", root.name], ["action", `${sign(state)} ${wordOf(root)}${count}`]];
  return { root, texts, class: `root ${state}`, title: root.name, href: `#root-${number}`, parents: [] };
}

// The edited files come first, and each root after all that it reads.
function nodesOfRoots() {
  const nodes = new Map(roots.map((root, number) => [root.name, nodeOf(root, number)]));
  const files = new Map();
  for (const node of nodes.values()) {
    const { name, edits, reads } = node.root;
    const title = edits.join("\n");
    const texts = [["name", edits[0]], ["action", edits.length > 1 ? `and ${edits.length - 1} more` : "edited"]];
    if (title && !files.has(title)) files.set(title, { texts, class: "root file", title, parents: [], column: 0 });
    if (title) node.parents.push(files.get(title));
    node.parents.push(...Object.keys(reads).filter((other) => nodes.has(other) && other !== name).map((other) => nodes.get(other)));
  }
  const columnOf = (node) => {
    if (node.column === undefined) {
      // Roots may read each other, and this ends the recursion.
      node.column = 1;
      node.column = 1 + Math.max(0, ...node.parents.map(columnOf));
    }
    return node.column;
  };
  nodes.forEach(columnOf);
  return [...files.values(), ...nodes.values()];
}

function picture() {
  const nodes = nodesOfRoots();
  const label = "The way that the change takes from the edited files through the roots";
  const edge = (from, to) => ({ class: "way", title: from.root && to.root.reads[from.root.name].join(", ") });
  return pictureBox((room) => graph(nodes, room, { role: "group", "aria-label": label }, edge));
}

function section(root, number) {
  const reads = Object.entries(root.reads).map(([name, outputs]) =>
    html("p", {}, `It reads ${outputs.join(", ") || "the outputs"} of ${name}.`));
  return html("section", { id: `root-${number}` },
    html("h2", {}, tag(STATES[root.verdict], wordOf(root)), " ", root.name),
    html("p", {}, lines[number]), reads, root.details && indentedText(root.details));
}

byId("overview").append(`${headline}.`);
build(byId("check"), {}, [roots.length > 0 && picture(), roots.map(section), footing.map((line) => html("p", { class: "quiet" }, line))]);
drawPictures();
