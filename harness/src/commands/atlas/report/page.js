
const atlas = data("atlas");
// Each outcome's sign and colour, from the least harmful to the most.
const FATES = {
  "not-supported": ["–", "absent"], "no-op": ["·", "no-op"], moved: ["→", "update"], reimported: ["→", "update"],
  forgotten: ["○", "update"], update: ["~", "update"], error: ["!", "error"], duplicated: ["+", "replace"],
  replace: ["✗", "replace"], delete: ["✗", "replace"], "imported-and-deleted": ["✗", "replace"],
};
const named = (fate) => fate === "no-op" ? fate : fate.replaceAll("-", " ");

// A place is the choices that bring up a cell's grid, then its row and its column.
const cells = atlas.cells.map(([id, place, outcomes, source, safe]) => ({ id, place, outcomes: atlas.outcomes[outcomes], source, safe }));
const observed = new Map(cells.filter((cell) => cell.outcomes).map((cell) => [cell.id, cell]));
const byPlace = new Map(cells.map((cell) => [cell.place.join(), cell]));
const axes = cells[0].place.map((_, axis) => [...new Set([...observed.values()].map((cell) => cell.place[axis]))].sort((a, b) => a - b));
const [rows, columns] = axes.slice(-2);
const choices = axes.slice(0, -2).map((values) =>
  html("select", { input: drawMap, "aria-label": "Which grid to show" }, values.map((value) => html("option", { value }, atlas.labels[value]))));

const cellLink = (id) => html("a", { href: `#${id}` }, id);
const withCode = (words) => words.split("`").map((part, index) => index % 2 ? html("code", {}, part) : part);

function showCell(cell) {
  const hasUpstream = cell.outcomes.some((it) => it.upstream);
  const row = (it, engine) => html("tr", {}, html("th", { scope: "row" }, atlas.engines[engine]),
    html("td", { class: `fate-${FATES[it.outcome][1]}` }, `${FATES[it.outcome][0]} ${named(it.outcome)}`, it.error && `: ${it.error}`),
    hasUpstream && html("td", {}, it.upstream));
  const file = ([path, text]) => `# ${path}\n${text}`;
  byId("cell").hidden = false;
  byId("cell").replaceChildren();
  build(byId("cell"), {}, [
    html("h2", {}, cell.id),
    cell.safe && html("p", {}, "The nearest safe cell is ", cellLink(cell.safe), "."),
    html("div", { class: "beside" },
      table({}, hasUpstream ? ["Engine", "Downstream", "Upstream"] : ["Engine", "Outcome"], cell.outcomes.map(row)),
      html("div", {}, html("pre", {}, atlas.sources[cell.source].map(file).join("\n")), html("pre", {}, `tfprobe atlas show ${cell.id}`))),
  ]);
  history.replaceState(null, "", `#${cell.id}`);
  byId("cell").scrollIntoView({ block: "nearest" });
}

function square(row, column) {
  const cell = byPlace.get([...choices.map((it) => it.value), row, column].join());
  if (!cell) return html("td", { class: "does-not-apply" }, "n/a");
  if (!cell.outcomes) return html("td", { class: "not-observed" }, "not observed");
  const fate = Object.keys(FATES).findLast((fate) => cell.outcomes.some((it) => it.outcome === fate));
  const differs = cell.outcomes.some((it) => it.outcome !== fate && it.outcome !== "not-supported");
  return html("td", { class: `fate-${FATES[fate][1]}` },
    html("button", { type: "button", tabindex: -1, "aria-label": `${cell.id}: ${fate}`, click: () => showCell(cell) },
      `${differs ? "≠" : FATES[fate][0]} ${fate === "imported-and-deleted" ? "deleted" : named(fate)}`));
}

function drawMap() {
  const line = (row) => html("tr", {}, html("th", { scope: "row" }, atlas.labels[row]), columns.map((column) => square(row, column)));
  const map = table({ class: "cases map", keydown: moveFocus }, ["", ...columns.map((column) => atlas.labels[column])], rows.map(line));
  map.querySelector("button")?.setAttribute("tabindex", 0);
  byId("map").replaceChildren(map);
}

function followLink() {
  const cell = observed.get(location.hash.slice(1));
  if (cell) choices.forEach((choice, axis) => choice.value = cell.place[axis]);
  drawMap();
  if (cell) showCell(cell);
}

function suchAs({ count, example }, engines) {
  return html("span", { class: "quiet" }, ` ${plural(count, "cell")}`, example && [", such as ", cellLink(example)], engines && `; on ${engines}`);
}

const statement = (it) => html("li", {}, withCode(it.words), suchAs(it), html("ul", {},
  it.exceptions.map((group) => html("li", {}, "Exception: ", withCode(group.about), suchAs(group, group.outcome))),
  it.contradictions.map((group) => html("li", {}, tag("refuted", "contradicted"), group.outcome, suchAs(group)))));

function groupTable(groups, outcome) {
  const row = (it) => html("tr", {}, [it.about, it.outcome, `${it.count}`, cellLink(it.example)].map((part) => html("td", {}, part)));
  return groups.length ? table({ class: "groups stacks" }, ["With", outcome, "Cells", "Example"], groups.map(row)) : html("p", {}, "None.");
}

byId("overview").textContent = atlas.overview;
build(byId("choices"), {}, choices);
build(byId("statements"), {}, [html("p", { class: "quiet" }, atlas.verdict), html("ol", {}, atlas.statements.map(statement))]);
build(byId("traps"), {}, [html("p", { class: "quiet" }, `${atlas.about_traps}.`), groupTable(atlas.traps, "Outcome")]);
build(byId("differences"), {}, [groupTable(atlas.differences, "Outcome in the oldest version, and the first with another")]);
addEventListener("hashchange", followLink);
followLink();
