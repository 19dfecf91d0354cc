
// A picture that would have to shrink further than this could no longer be read.
const LEAST_SCALE = 0.9;
const CHARACTER_WIDTH = 7.3;
const LINE_HEIGHT = 15;
const BOX_PADDING = 9;
const shorten = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);
const drawings = new WeakMap();

// An empty box, which `drawPictures` fills with what `draw` makes for its width.
function pictureBox(draw) {
  const box = html("div", { class: "picture" });
  drawings.set(box, { draw });
  return box;
}

function drawPictures() {
  for (const box of document.querySelectorAll(".picture")) {
    const drawing = drawings.get(box);
    if (box.clientWidth === 0 || box.clientWidth === drawing.room) continue;
    drawing.room = box.clientWidth;
    box.replaceChildren(drawing.draw(drawing.room));
  }
}
addEventListener("resize", drawPictures);

// Breaks a text into lines of at most `length` characters, after a dot, a slash or a space if it can.
function wrap(text, length) {
  if (text.length <= length) return text ? [text] : [];
  const end = text.slice(0, length).search(/[./ ][^./ ]*$/) + 1 || length;
  return [text.slice(0, end), ...wrap(text.slice(end), length)];
}

// Gives a node its size, and its `texts` as lines that fit it. Each text is a class and a string.
function fit(node, width) {
  const length = Math.max(Math.floor((width - 2 * BOX_PADDING) / CHARACTER_WIDTH + 0.01), 8);
  node.lines = node.texts.flatMap(([name, text]) => wrap(text, length).map((line) => [name, line]));
  node.width = width;
  node.height = node.lines.length * LINE_HEIGHT + BOX_PADDING;
}

// The width at which no text of these nodes wraps, unless it is longer than `longest`.
function widthFor(nodes, longest) {
  const lengths = nodes.flatMap((node) => node.texts.map(([, text]) => Math.min(text.length, longest)));
  return Math.max(8, ...lengths) * CHARACTER_WIDTH + 2 * BOX_PADDING;
}

// Places each node to the right of its parents. Returns the function that gives the path of an edge.
function placeInColumns(nodes) {
  let x = 2;
  for (const [, here] of [...Map.groupBy(nodes, (node) => node.column)].sort(([one], [other]) => one - other)) {
    const level = (node) => node.parents.reduce((sum, parent) => sum + (parent.y ?? 0), 0) / (node.parents.length || 1);
    const width = widthFor(here, 44);
    let y = 2;
    for (const node of here.sort((one, other) => level(one) - level(other))) {
      fit(Object.assign(node, { x, y }), width);
      y += node.height + 10;
    }
    x += width + 44;
  }
  return (from, to) => {
    const [x1, y1, x2, y2] = [from.x + from.width, from.y + from.height / 2, to.x - 2, to.y + to.height / 2];
    return `M${x1} ${y1} C${x1 + 28} ${y1} ${x2 - 32} ${y2} ${x2} ${y2}`;
  };
}

// Places each node below its parents. The edges from one parent share a lane in the left margin.
function placeInRows(nodes, room) {
  const childrenOf = (node) => nodes.filter((other) => other.parents.includes(node));
  const met = new Set();
  const rows = [];
  const add = (node) => {
    if (met.has(node)) return;
    met.add(node);
    node.parents.forEach(add);
    rows.push(node);
    for (const child of childrenOf(node)) if (child.parents.every((parent) => rows.includes(parent))) add(child);
  };
  nodes.forEach(add);
  const laneEnds = [];
  rows.forEach((node, row) => {
    const last = Math.max(...childrenOf(node).map((child) => rows.indexOf(child)));
    if (last < 0) return;
    node.lane = [...laneEnds, 0].findIndex((end) => end <= row);
    laneEnds[node.lane] = last;
  });
  const pitch = Math.min(10, room / 4 / laneEnds.length);
  const x = laneEnds.length ? 18 + (laneEnds.length - 1) * pitch : 2;
  const width = Math.min(widthFor(nodes, 80), room - x - 2);
  let y = 2;
  for (const node of rows) {
    fit(Object.assign(node, { x, y }), width);
    y += node.height + 10;
  }
  return (from, to) => `M${x} ${from.y + from.height - 10} H${x - 16 - from.lane * pitch} V${to.y + 12} H${x - 2}`;
}

// Draws a graph no wider than `room`: from left to right if that fits, and otherwise from top to bottom.
// A node has `texts`, `parents`, a `column`, a `class`, a `title`, and perhaps an `href`.
// `edge` gives the class of the arrow between two nodes, and perhaps its title.
function graph(nodes, room, attributes, edge) {
  const extent = (start, length) => Math.max(0, ...nodes.map((node) => node[start] + node[length])) + 2;
  let path = placeInColumns(nodes);
  if (extent("x", "width") * LEAST_SCALE > room) path = placeInRows(nodes, room);
  const edges = nodes.flatMap((node) => node.parents.map((parent) => {
    const { title, ...look } = edge(parent, node);
    return svg("path", { ...look, d: path(parent, node), "marker-end": "url(#arrow)" }, title && svg("title", {}, title));
  }));
  const boxes = nodes.toSorted((one, other) => one.x - other.x || one.y - other.y).map((node) => {
    const box = svg("g", { class: `node ${node.class}` },
      svg("title", {}, node.title),
      svg("rect", { x: node.x, y: node.y, width: node.width, height: node.height, rx: 6 }),
      node.lines.map(([name, line], row) => svg("text", { x: node.x + BOX_PADDING, y: node.y + 16 + row * LINE_HEIGHT, class: name }, line)));
    return node.href ? svg("a", { href: node.href }, box) : box;
  });
  const arrow = svg("marker", { id: "arrow", viewBox: "0 0 8 8", refX: 7, refY: 4, markerWidth: 8, markerHeight: 8, markerUnits: "userSpaceOnUse", orient: "auto" },
    svg("path", { d: "M0 0 L8 4 L0 8 z" }));
  const [width, height] = [extent("x", "width"), extent("y", "height")];
  return svg("svg", { ...attributes, viewBox: `0 0 ${width} ${height}`, width, height }, arrow, edges, boxes);
}
