
const CHARACTER_WIDTH = 7.3;
const MAX_NODES = 40;
const MAX_CALLS = 80;
const shorten = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);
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
  const nodes = new Map();
  for (const change of observation.changes) {
    const block = blockOf(change.address);
    const drift = drifts.get(change.address);
    const remark = shortfalls[change.address] ?? (change.elided && "elided");
    const key = `${block} ${change.action} ${remark}`;
    if (!nodes.has(key)) {
      const action = change.action + (remark ? ` (${remark})` : "");
      const moves = change.action !== "no-op" || drift !== undefined;
      const kind = change.action === "read" || (drift && change.action === "no-op") ? "changes" : severity(change.action);
      nodes.set(key, { block, name: change.address, count: 0, action, kind, moves, cause: causeOf(change, drift), needs: change.dependencies ?? [] });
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
  const nodes = all.length > MAX_NODES ? all.filter((node) => node.moves).slice(0, MAX_NODES) : all;
  arrange(nodes);
  const [height, rowGap, columnGap] = [54, 10, 44];
  let [left, bottom] = [2, 0];
  for (let column = 0; nodes.some((node) => node.column === column); column++) {
    const here = nodes.filter((node) => node.column === column);
    for (const node of here) {
      node.lines = [node.count > 1 ? `${node.block} × ${node.count}` : node.name, node.action, node.cause].map((line) => shorten(line, 52));
    }
    const width = Math.max(...here.flatMap((node) => node.lines.map((line) => line.length))) * CHARACTER_WIDTH + 18;
    here.forEach((node, row) => Object.assign(node, { x: left, y: 2 + row * (height + rowGap), width }));
    left += width + columnGap;
    bottom = Math.max(bottom, here.length * (height + rowGap));
  }
  const edges = nodes.flatMap((node) => node.parents.map((parent) => {
    const [x1, y1, x2, y2] = [parent.x + parent.width, parent.y + height / 2, node.x - 2, node.y + height / 2];
    const d = `M${x1} ${y1} C${x1 + 28} ${y1} ${x2 - 32} ${y2} ${x2} ${y2}`;
    return svg("path", { d, class: parent.moves && node.causes.includes(parent.block) ? "edge travels" : "edge", "marker-end": "url(#arrow)" });
  }));
  const boxes = nodes.map((node) => svg("g", { class: `node ${node.kind}`, transform: `translate(${node.x} ${node.y})` },
    svg("title", {}, `${node.name}: ${node.action} ${node.cause}`),
    svg("rect", { width: node.width, height, rx: 6 }),
    node.lines.map((line, row) => svg("text", { x: 9, y: 16 + row * 15, class: ["name", "action", "cause"][row] }, line))));
  const arrow = svg("marker", { id: "arrow", viewBox: "0 0 8 8", refX: 7, refY: 4, markerWidth: 8, markerHeight: 8, markerUnits: "userSpaceOnUse", orient: "auto" },
    svg("path", { d: "M0 0 L8 4 L0 8 z" }));
  const label = nodes.map((node) => `${node.name}: ${node.action}`).join("; ");
  const width = Math.max(left - columnGap + 4, 0);
  const omitted = all.length > nodes.length ? ` ${all.length - nodes.length} more blocks are left out.` : "";
  return [
    scrolling(svg("svg", { class: "travel", viewBox: `0 0 ${width} ${bottom}`, width, height: bottom, role: "img", "aria-label": label }, arrow, edges, boxes)),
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

function timeline(all, gaps) {
  const calls = all.length > MAX_CALLS ? all.filter((call) => call.operation !== "read").slice(0, MAX_CALLS) : all;
  if (!calls.length) return html("p", { class: "quiet" }, `${all.length} reads.`);
  const labels = calls.map((call) => shorten(`${call.phase.padEnd(5)} ${call.operation.padEnd(6)} ${call.address}`, 70) + outcomeOf(call));
  labels.push(...gaps.map((gap) => shorten(`no object    ${gap.address}`, 70)));
  const left = Math.max(...labels.map((label) => label.length)) * CHARACTER_WIDTH + 16;
  const [first, last] = [calls[0].start, Math.max(...calls.map((call) => call.end))];
  const [span, pitch] = [440, 18];
  const at = (time) => left + (span * (time - first)) / Math.max(last - first, 1);
  const rows = calls.map((call, row) => svg("g", { class: call.failed ? "destroys" : severity(call.operation), transform: `translate(0 ${row * pitch})` },
    svg("text", { y: 13, class: "name" }, labels[row].replaceAll(" ", "\u00a0")),
    svg("line", { class: "track", x1: left, x2: left + span, y1: 9, y2: 9 }),
    svg("rect", { class: "bar", x: at(call.start), y: 3, width: Math.max(at(call.end) - at(call.start), 3), height: 12 }),
    svg("text", { x: left + span + 12, y: 13, class: "name" }, `at ${((call.start - first) / 1000).toFixed(1)} ms`)));
  const within = (time) => at(Math.min(Math.max(time, first), last));
  rows.push(...gaps.map((gap, row) => svg("g", { class: "gap destroys", transform: `translate(0 ${(calls.length + row) * pitch})` },
    svg("text", { y: 13, class: "name" }, labels[calls.length + row].replaceAll(" ", "\u00a0")),
    svg("line", { class: "track", x1: left, x2: left + span, y1: 9, y2: 9 }),
    svg("rect", { class: "bar", x: within(gap.start), y: 3, width: Math.max(within(gap.end ?? last) - within(gap.start), 3), height: 12 }),
    gap.end === null && svg("text", { x: left + span + 12, y: 13, class: "name" }, "still none"))));
  return [
    scrolling(svg("svg", { class: "timeline", width: left + span + 130, height: rows.length * pitch, role: "img", "aria-label": labels.join("; ") }, rows)),
    gaps.map(describeGap),
    all.length > calls.length && html("p", { class: "quiet" }, `${all.length - calls.length} more calls are in results.json.`),
  ];
}
