
const impact = data("impact");
const isHarmful = (it) => it.fates.length > 0;
const isUnsure = (it) => isHarmful(it) && !it.count;
const countOf = (it) => `${it.count || (it.reason || isHarmful(it) ? "" : 0)}${it.reason || it.doubts || isUnsure(it) ? "?" : ""}`;
// The overview counts inputs, of which each may have several changes.
const sizeOf = (all) => {
  const inputs = new Set(all.filter((it) => it.input).map((it) => it.id.split("/")[0])).size;
  return all.every((it) => it.input) && inputs !== all.length ? `${all.length}, of ${inputs} input${inputs > 1 ? "s" : ""}` : all.length;
};
const GROUPS = [
  ["Changes of an input that destroy", (it) => it.input && isHarmful(it) && !isUnsure(it)],
  ["Changes of an input that may destroy", (it) => it.input && isUnsure(it)],
  ["Objects whose replacement destroys others", (it) => !it.input && isHarmful(it)],
  ["Not measured", (it) => it.reason],
  ["Changes that destroy nothing else", (it) => !it.reason && !isHarmful(it)],
];
let picked;

// The whole module as the plan of this change, in the form that the report's picture takes.
function asObservation(change) {
  const victims = new Map(change.why.map((it) => [it.address, it]));
  const unsure = new Set(change.unsure.map((it) => it.address));
  const object = ([address, dependencies]) => {
    const victim = victims.get(address);
    const action = victim?.action ?? (change.updates.includes(address) ? "update" : "no-op");
    const doubt = unsure.has(address) ? "unsure" : address in change.avoidable ? "only over an unknown" : "";
    return { address, action, dependencies, reason: doubt || victim?.forced_by.join(", "), caption: true };
  };
  const created = change.creates.map((address) => ({ address, action: "create" }));
  return { changes: [...Object.entries(impact.objects).map(object), ...created], why: change.why };
}

function pick(change) {
  picked = change;
  const quiet = change.updates.length || change.creates.length
    ? `It updates ${change.updates.length} and creates ${change.creates.length}, and destroys nothing else.`
    : "It destroys nothing else, and updates and creates nothing in this configuration.";
  byId("change").replaceChildren();
  build(byId("change"), {}, [
    html("h2", {}, html("code", {}, change.title), ` ${change.how}`),
    change.reason && html("p", {}, tag("warning", "not measured"), change.reason),
    !change.reason && (isHarmful(change) ? html("ul", {}, change.fates.map((it) => html("li", {}, `It ${it}`))) : html("p", {}, quiet)),
    !change.reason && travelPicture(asObservation(change)),
    change.chains && [html("h4", {}, "Why"), html("pre", { class: "chains" }, change.chains)],
    html("p", { class: "quiet" }, "To write this as a scenario, give ", html("code", {}, "tfprobe impact show"), " its id, ", html("code", {}, change.id)),
  ]);
  for (const button of byId("changes").querySelectorAll("button")) button.ariaPressed = button.value === change.id;
  history.replaceState(null, "", `#${encodeURIComponent(change.id)}`);
}

function drawList() {
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const isFound = (it) => words.every((word) => `${it.title} ${it.fates}`.toLowerCase().includes(word));
  const button = (it) => html("button", { type: "button", value: it.id, "aria-pressed": it === picked, click: () => pick(it) },
    html("span", { class: `count ${it.count ? "destroys" : isUnsure(it) ? "unsure" : "still"}` }, countOf(it)),
    html("span", {}, html("code", {}, it.title), it.input && html("span", { class: "quiet" }, ` ${it.how}`)));
  const groups = GROUPS.map(([name, holds]) => [name, impact.changes.filter((it) => holds(it) && isFound(it))]);
  const shown = groups.filter(([, all]) => all.length).flatMap(([name, all]) => [html("h4", {}, `${name} (${sizeOf(all)})`), ...all.map(button)]);
  byId("changes").replaceChildren(...(shown.length ? shown : [html("p", {}, "No change matches.")]));
}

byId("overview").textContent = [impact.overview, ...impact.warnings.map((it) => `Warning: ${it}`)].join(" ");
byId("search").addEventListener("input", drawList);
drawList();
const linked = impact.changes.find((it) => `#${encodeURIComponent(it.id)}` === location.hash);
pick(linked ?? impact.changes.find(GROUPS[0][1]) ?? impact.changes[0]);
