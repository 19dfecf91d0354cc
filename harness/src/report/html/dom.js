"use strict";

// Strings become text nodes, so nothing that a user wrote is ever parsed as markup.
function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

const html = (name, attributes, ...children) => build(document.createElement(name), attributes, children);
const svg = (name, attributes, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", name), attributes, children);
const byId = (id) => document.getElementById(id);
const data = (id) => JSON.parse(byId(id).textContent);
const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

// Every state has a sign and a word as well as a colour.
const SIGNS = {
  pass: "✓", confirmed: "✓", held: "✓",
  fail: "✗", refuted: "✗", broken: "✗", destroys: "✗",
  error: "!", unmatched: "!", warning: "!",
  unstable: "~", unsure: "?", mixed: "~", differs: "≠",
};
const sign = (state) => SIGNS[state] ?? "–";
const tag = (state, word = state.replace("-", " ")) => html("span", { class: `tag ${state}` }, `${sign(state)} ${word}`);

const DESTROYING = ["replace", "delete", "delete-create", "create-delete"];
const severity = (action) =>
  DESTROYING.includes(action) ? "destroys" : ["no-op", "read"].includes(action) ? "still" : "changes";

function table(attributes, header, rows, caption) {
  const head = html("tr", {}, header.map((name) => (name ? html("th", { scope: "col" }, name) : html("td", {}))));
  return html("div", { class: "scroll" }, html("table", attributes, caption && html("caption", {}, caption), html("thead", {}, head), html("tbody", {}, rows)));
}

// Preformatted text in which a line that wraps goes on below its own start, so that a tree keeps its shape.
function indentedText(text) {
  const line = (words) => {
    const element = html("span", {}, words);
    element.style.setProperty("--indent", `${words.match(/^[ │├└─┆→●…]*/)[0].length + 2}ch`);
    return element;
  };
  return html("pre", { class: "chains" }, text.split(/(?<=\n)/).map(line));
}

// Its contents are made when it is first opened.
function folded(summary, contents) {
  const details = html("details", {}, html("summary", {}, summary));
  details.addEventListener("toggle", () => build(details, {}, [contents()]), { once: true });
  return details;
}

// A grid is one stop for Tab; the arrow keys move within it.
function moveFocus(event) {
  const move = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key];
  let cell = event.target.closest("td");
  while (move && cell) {
    cell = event.currentTarget.rows[cell.parentElement.rowIndex + move[0]]?.cells[cell.cellIndex + move[1]];
    const button = cell?.querySelector("button");
    if (!button) continue;
    event.preventDefault();
    [event.target.tabIndex, button.tabIndex] = [-1, 0];
    return button.focus();
  }
}

byId("theme").addEventListener("click", () => {
  const root = document.documentElement.dataset;
  const isDark = root.theme ? root.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.theme = isDark ? "light" : "dark";
});
