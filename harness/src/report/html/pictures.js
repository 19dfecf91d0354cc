
const MAX_NODES = 40;
const MAX_CALLS = 80;
const blockOf = (address) => address.replace(/\["(?:[^"\\]|\\.)*"\]|\[\d+\]/g, "");

// What the plan says moved this object, in a few words.
function causeOf(change, drift) {
  if (change.caption) return change.reason ?? "";
  const isComputed = (path) => /^(id|uid|ref|output\w*)$/.test(path);
  const unknown = (change.unknown ?? []).filter((path) => !isComputed(path));
  const forcing = (change.replace_paths ?? []).map((path) =>
    unknown.some((it) => it.startsWith(path)) ? `${path} unknown` : `${path} changed`);
  if (forcing.length) return forcing.join(", ");
  if (change.reason) return change.reason.replace(/^[a-z]+_(because_)?/, "").replaceAll("_", " ");
  if (drift) return drift.action === "delete" ? "found gone" : `drift in ${drift.differences?.[0]?.path ?? "its state"}`;
  if (change.action !== "update") return "";
  return [...(change.differences ?? []).map((it) => `${it.path} changed`), ...unknown.map((it) => `${it} unknown`)].join(", ");
}

// Instances of one block that fare alike share a node.
function nodesOf(observation, shortfalls) {
  const drifts = new Map((observation.drift ?? []).map((drift) => [drift.address, drift]));
  const doubted = new Set((observation.unsure ?? []).filter((unsure) => !unsure.stays).map((unsure) => unsure.address));
  const nodes = new Map();
  for (const change of observation.changes) {
    const block = blockOf(change.address);
    const drift = drifts.get(change.address);
    const isUnsure = doubted.has(change.address);
    const remark = shortfalls[change.address] ?? (isUnsure ? "unsure" : change.elided && "elided");
    const action = change.action + (remark ? ` (${remark})` : "");
    const key = `${block} ${action}`;
    if (!nodes.has(key)) {
      const moves = change.action !== "no-op" || drift !== undefined || isUnsure;
      const isStirred = change.action === "read" || (drift && change.action === "no-op");
      const kind = isUnsure ? "unsure" : isStirred ? "changes" : severity(change.action);
      nodes.set(key, { block, name: change.address, count: 0, action, class: kind, moves, cause: causeOf(change, drift), needs: change.dependencies ?? [] });
    }
    nodes.get(key).count += 1;
  }
  return [...nodes.values()];
}

// Gives each node its column, and only the parents that cause its change or that no longer path implies.
function arrange(nodes) {
  const visit = (node) => {
    if (node.above) return;
    node.above = new Set();
    node.column = 0;
    const isNeeded = (other) => other.block !== node.block && [...node.needs, ...node.causes].some((it) => other.block === it || other.block.startsWith(`${it}.`));
    const parents = nodes.filter(isNeeded);
    parents.forEach(visit);
    node.parents = parents.filter((parent) => node.causes.includes(parent.block) || !parents.some((other) => other.above.has(parent)));
    for (const parent of parents) {
      [parent, ...parent.above].forEach((ancestor) => node.above.add(ancestor));
      node.column = Math.max(node.column, parent.column + 1);
    }
  };
  nodes.forEach(visit);
}

// Each pair of blocks that are neighbours among the resources of some chain.
function linksOf(observation) {
  const chains = (observation.why ?? []).flatMap((change) => change.chains);
  const blocks = chains.map((chain) => chain.filter((hop) => hop.action).map((hop) => blockOf(hop.address)));
  return blocks.flatMap((chain) => chain.slice(1).map((block, at) => [chain[at], block]));
}

function travelPicture(observation, shortfalls = {}) {
  const all = nodesOf(observation, shortfalls);
  const links = linksOf(observation);
  for (const node of all) node.causes = links.filter(([, to]) => node.moves && to === node.block).map(([from]) => from);
  const nodes = all.length > MAX_NODES ? all.filter((node) => node.moves).slice(0, MAX_NODES) : all.toSorted((one, other) => other.moves - one.moves);
  arrange(nodes);
  for (const node of nodes) {
    const name = node.count > 1 ? `${node.block} × ${node.count}` : node.name;
    const action = node.class in SIGNS ? `${sign(node.class)} ${node.action}` : node.action;
    node.texts = [["name", shorten(name, 120)], ["action", action], ["cause", shorten(node.cause, 80)]];
    node.title = `${node.name}: ${node.action} ${node.cause}`;
  }
  const label = nodes.map((node) => `${node.name}: ${node.action}`).join("; ");
  const edge = (parent, node) => ({ class: parent.moves && node.causes.includes(parent.block) ? "edge travels" : "edge" });
  const omitted = all.length > nodes.length ? ` ${all.length - nodes.length} more blocks are left out.` : "";
  return [
    pictureBox((room) => graph(nodes, room, { class: "travel", role: "img", "aria-label": label }, edge)),
    html("p", { class: "quiet" }, `An arrow points to what depends on a block; it is solid where the cause of a replacement or deletion travels along it.${omitted}`),
  ];
}

function outcomeOf(call) {
  const remarks = [call.failed && (call.took_effect ? "done, but failed" : "failed"), call.fault && `fault: ${call.fault}`].filter(Boolean);
  return remarks.length ? ` (${remarks.join("; ")})` : "";
}

function describeGap(gap) {
  const length = gap.end === null ? "from its delete on" : `for ${((gap.end - gap.start) / 1000).toFixed(1)} ms`;
  const waited = gap.waited_for.length > 0 && `. ${gap.end === null ? "It was waiting for" : "It had to wait for"}: ${gap.waited_for.join(", ")}`;
  return html("p", { class: "gap" }, html("code", {}, gap.address), ` had no object ${length}`, waited, ".");
}

// Each bar stands beside its label, or below it where there is no room for both.
function drawBars(bars, first, last, room) {
  const [pitch, noteWidth] = [18, 110];
  const labelWidth = Math.max(...bars.map((bar) => bar.label.length)) * CHARACTER_WIDTH + 16;
  const isBeside = room - labelWidth - noteWidth >= 200;
  const left = isBeside ? labelWidth : 0;
  const span = Math.min(440, room - left - noteWidth);
  const at = (time) => left + (span * (Math.min(Math.max(time, first), last) - first)) / Math.max(last - first, 1);
  let height = 0;
  const rows = bars.map((bar) => {
    const lines = wrap(bar.label, Math.floor(room / CHARACTER_WIDTH));
    const y = isBeside ? 0 : lines.length * LINE_HEIGHT;
    const row = svg("g", { class: bar.class, transform: `translate(0 ${height})` },
      lines.map((line, index) => svg("text", { y: 13 + index * LINE_HEIGHT, class: "name" }, line.replaceAll(" ", "\u00a0"))),
      svg("line", { class: "track", x1: left, x2: left + span, y1: y + 9, y2: y + 9 }),
      svg("rect", { class: "bar", x: at(bar.start), y: y + 3, width: Math.max(at(bar.end) - at(bar.start), 3), height: 12 }),
      svg("text", { x: left + span + 12, y: y + 13, class: "name" }, bar.note));
    height += y + pitch + (isBeside ? 0 : 4);
    return row;
  });
  const width = isBeside ? left + span + noteWidth : room;
  return svg("svg", { class: "timeline", width, height, role: "img", "aria-label": bars.map((bar) => bar.label).join("; ") }, rows);
}

function timeline(all, gaps) {
  const calls = all.length > MAX_CALLS ? all.filter((call) => call.operation !== "read").slice(0, MAX_CALLS) : all;
  if (!calls.length) return html("p", { class: "quiet" }, `${all.length} reads.`);
  const labels = calls.map((call) => shorten(`${call.phase.padEnd(5)} ${call.operation.padEnd(6)} ${call.address}`, 70) + outcomeOf(call));
  labels.push(...gaps.map((gap) => shorten(`no object    ${gap.address}`, 70)));
  const [first, last] = [calls[0].start, Math.max(...calls.map((call) => call.end))];
  const bars = [
    ...calls.map((call) => ({ ...call, class: call.failed ? "destroys" : severity(call.operation), note: `at ${((call.start - first) / 1000).toFixed(1)} ms` })),
    ...gaps.map((gap) => ({ start: gap.start, end: gap.end ?? last, class: "gap destroys", note: gap.end === null ? "still none" : "" })),
  ].map((bar, row) => ({ ...bar, label: labels[row] }));
  return [
    pictureBox((room) => drawBars(bars, first, last, room)),
    gaps.map(describeGap),
    all.length > calls.length && html("p", { class: "quiet" }, `${all.length - calls.length} more calls are in results.json.`),
  ];
}
