
// Drawing a page at a time keeps thousands of cases quick.
const PAGE_OF_CELLS = 1500;
const PAGE_OF_ROWS = 200;
const ANSWERS = { confirmed: "yes", refuted: "no", mixed: "varies" };
const SHOWN = {
  all: () => true,
  problems: (cell) => cell.verdict !== "pass" && cell.verdict !== "skip",
  refuted: (cell) => cell.refutes,
  differs: (_, scenario) => scenario.differs,
};
const index = data("index");
let pages = 1;

function observedTable(it) {
  const row = ({ cells, differs }) => html("tr", { class: differs ? "differs" : "" },
    html("th", { scope: "row" }, differs && "≠ ", cells[0]),
    cells.slice(1).map((cell) => html("td", { class: DESTROYING.includes(cell) ? "destroys" : "" }, cell)));
  return table({}, it.header, it.rows.map(row), `Step: ${it.caption}`);
}

function caseButton(scenario, cell) {
  const answer = ANSWERS[cell.answer];
  return html("button", { type: "button", tabindex: -1, "aria-label": `${cell.id}: ${cell.verdict}${answer ? `, answer ${answer}` : ""}`, click: () => openCase(scenario, cell) },
    html("span", { class: cell.verdict }, sign(cell.verdict), cell.verdict !== "pass" || !answer ? ` ${cell.verdict}` : ""), answer && ` ${answer}`);
}

function scenarioSection(scenario, rows, engines) {
  const row = ([matrix, cells]) => html("tr", {},
    html("th", { scope: "row" }, matrix || scenario.name),
    engines.map((engine) => html("td", {}, cells.filter((cell) => cell.engine === engine).map((cell) => caseButton(scenario, cell)))));
  const grid = table({ class: "cases", keydown: moveFocus }, ["Case", ...engines], rows.map(row));
  grid.querySelector("button").tabIndex = 0;
  const claim = (it) => html("li", {}, tag(it.verdict), it.text, it.detail && html("span", { class: "quiet" }, ` (${it.detail})`));
  const link = scenario.link?.startsWith("https://") && [" · ", html("a", { href: scenario.link, rel: "noreferrer" }, "public report")];
  return html("section", { class: "scenario" },
    html("h2", {}, scenario.question),
    html("p", { class: "quiet" }, scenario.name, link),
    html("p", { class: "answer" }, scenario.differs && tag("differs", "engines differ"), scenario.answer),
    html("ul", { class: "claims" }, scenario.claims.map(claim)),
    scenario.failures && html("pre", {}, scenario.failures),
    grid,
    scenario.tables.length > 0 && folded("What was observed", () => scenario.tables.map(observedTable)));
}

function draw() {
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const engines = byId("engine").value ? [byId("engine").value] : index.engines;
  const isShown = SHOWN[byId("show").value];
  let room = pages * Math.min(PAGE_OF_ROWS, Math.ceil(PAGE_OF_CELLS / engines.length));
  let [matching, total] = [0, 0];
  const sections = [];
  for (const scenario of index.scenarios) {
    scenario.text ??= [scenario.question, ...scenario.claims.map((it) => `${it.name} ${it.text}`)].join(" ").toLowerCase();
    const isFound = (cell) => words.every((word) => scenario.text.includes(word) || cell.id.toLowerCase().includes(word));
    const cells = scenario.cases.filter((cell) => engines.includes(cell.engine) && isShown(cell, scenario) && isFound(cell));
    const rows = [...Map.groupBy(cells, (cell) => cell.matrix)];
    if (rows.length && room > 0) sections.push(scenarioSection(scenario, rows.slice(0, room), engines));
    room -= rows.length;
    matching += cells.length;
    total += scenario.cases.length;
  }
  byId("grid").replaceChildren(...(matching ? sections : [html("p", {}, "No case matches.")]));
  byId("count").textContent = `${matching} of ${total} cases`;
  byId("more").hidden = room >= 0;
}

function openLinkedCase() {
  for (const scenario of index.scenarios) {
    const cell = scenario.cases.find((it) => `#${encodeURIComponent(it.id)}` === location.hash);
    if (cell) openCase(scenario, cell);
  }
}

byId("overview").textContent = index.overview;
build(byId("engine"), {}, index.engines.map((engine) => html("option", {}, engine)));
for (const id of ["search", "show", "engine"]) {
  byId(id).addEventListener("input", () => { pages = 1; draw(); });
}
byId("more").addEventListener("click", () => { pages += 1; draw(); });
byId("case").addEventListener("close", () => history.replaceState(null, "", location.pathname + location.search));
addEventListener("hashchange", openLinkedCase);
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === byId("search") || byId("case").open) return;
  event.preventDefault();
  byId("search").focus();
});
draw();
openLinkedCase();
