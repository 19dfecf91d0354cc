
// Drawing a page at a time keeps thousands of cases quick.
const PAGE_OF_CELLS = 1500;
const PAGE_OF_ROWS = 200;
const ANSWERS = { confirmed: "yes", refuted: "no", mixed: "varies" };
const FATES = { replaced: "fate-replace", deleted: "fate-replace", updated: "fate-update", created: "fate-update", forgotten: "fate-update", untouched: "fate-no-op" };
const MAX_IN_SUMMARY = 40;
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

function answerGrid({ header, rows }) {
  const row = ({ cells }) => html("tr", {}, html("th", { scope: "row" }, cells[0]), cells.slice(1).map((cell) => html("td", {}, cell)));
  return table({ class: header.some(Boolean) ? "depends" : "depends headless" }, header, rows.map(row));
}

function caseButton(scenario, cell, caption) {
  const answer = ANSWERS[cell.answer];
  const isPass = cell.verdict === "pass";
  const label = [`${cell.id}: ${cell.verdict}`, cell.happened, answer && `answer ${answer}`].filter(Boolean).join(", ");
  return html("button", { type: "button", tabindex: -1, class: FATES[cell.happened?.replace("would be ", "")] ?? (cell.happened?.endsWith("failed") ? "fate-error" : ""), "aria-label": label, click: () => openCase(scenario, cell) },
    !isPass && html("strong", { class: cell.verdict }, `${sign(cell.verdict)} ${cell.verdict} `),
    cell.happened ?? (isPass && "pass"),
    html("span", { class: "quiet" }, answer && ` · ${answer}`, caption && ` (${caption})`));
}

// A row for each combination, and a column for each engine.
function byEngine(scenario, rows, engines) {
  const row = ([matrix, cells]) => html("tr", {},
    html("th", { scope: "row" }, matrix || scenario.name),
    engines.map((engine) => html("td", {}, cells.filter((cell) => cell.engine === engine).map((cell) => caseButton(scenario, cell)))));
  return table({ class: "cases", keydown: moveFocus }, ["Case", ...engines], rows.map(row));
}

// A matrix of two keys, with one down and one across. Engines that agree share a button.
function pivoted(scenario, rows) {
  const all = rows.flatMap(([, cells]) => cells);
  const [down, across] = [0, 1].map((at) => [at, [...new Set(all.map((cell) => cell.values[at]))]]).sort((a, b) => b[1].length - a[1].length);
  const buttons = (cells) => {
    const groups = [...Map.groupBy(cells, (cell) => [cell.verdict, cell.happened, cell.answer].join()).values()];
    const engines = (group) => group[0].engine + (group.length > 1 ? ` and ${group.length - 1} more` : "");
    return groups.map((group) => caseButton(scenario, group[0], groups.length > 1 && engines(group)));
  };
  const inRows = Map.groupBy(all, (cell) => cell.values[down[0]]);
  const row = (name) => html("tr", {}, html("th", { scope: "row" }, name),
    across[1].map((column) => html("td", {}, buttons(inRows.get(name).filter((cell) => cell.values[across[0]] === column)))));
  return table({ class: "cases pivot", keydown: moveFocus }, ["", ...across[1]], down[1].map(row));
}

function scenarioSection(scenario, rows, engines) {
  const grid = rows[0][1][0].values.length === 2 ? pivoted(scenario, rows) : byEngine(scenario, rows, engines);
  grid.querySelector("button").tabIndex = 0;
  const claim = (it) => html("li", {}, tag(it.verdict), it.text, it.detail && html("span", { class: "quiet" }, ` (${it.detail})`));
  const link = scenario.link?.startsWith("https://") && [" · ", html("a", { href: scenario.link, rel: "noreferrer" }, "public report")];
  return html("section", { class: "scenario", id: `scenario-${index.scenarios.indexOf(scenario)}` },
    html("h2", {}, scenario.question),
    html("p", { class: "quiet" }, scenario.name, link),
    html("p", { class: "answer" }, scenario.differs && tag("differs", "engines differ"), scenario.answer),
    scenario.grid && grid, // The cases say what it depends on.
    html("ul", { class: "claims" }, scenario.claims.map(claim)),
    scenario.failures && indentedText(scenario.failures),
    !scenario.grid && grid,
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
  byId("count").textContent = `${matching} of ${plural(total, "case")}`;
  byId("more").hidden = room >= 0;
}

// What went wrong, and then each question with its answer.
function drawSummary() {
  const problems = index.scenarios.flatMap((scenario) => scenario.cases.filter(SHOWN.problems).map((cell) => [scenario, cell]));
  const more = (all, noun) => all.length > MAX_IN_SUMMARY && html("p", { class: "quiet" }, `${all.length - MAX_IN_SUMMARY} more ${noun} are below.`);
  const problem = ([, cell]) => html("li", {}, tag(cell.verdict), html("a", { href: `#${encodeURIComponent(cell.id)}` }, cell.id), cell.reason && html("span", { class: "quiet" }, ` ${cell.reason}`));
  const show = (scenario, at) => (event) => {
    event.preventDefault();
    if (!byId(`scenario-${at}`)) {
      [byId("search").value, byId("show").value] = [scenario.name, "all"];
      draw();
    }
    byId(`scenario-${at}`)?.scrollIntoView();
  };
  const question = (it, at) => html("tr", {},
    html("th", { scope: "row" }, html("a", { href: `#scenario-${at}`, click: show(it, at) }, it.question)),
    html("td", {}, it.differs && tag("differs", "engines differ"), it.answer, it.grid && answerGrid(it.grid)));
  build(byId("summary"), {}, [
    problems.length > 0 && [html("h2", { class: "fail" }, `${problems.length} did not pass`), html("ul", { class: "claims" }, problems.slice(0, MAX_IN_SUMMARY).map(problem)), more(problems, "cases")],
    index.scenarios.length > 1 && [table({ class: "answers" }, ["Question", "Answer"], index.scenarios.slice(0, MAX_IN_SUMMARY).map(question)), more(index.scenarios, "questions")],
  ]);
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
drawSummary();
draw();
openLinkedCase();
