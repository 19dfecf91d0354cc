
const impact = data("impact");
const isHarmful = (change) => change.effects.length > 0;
const share = (shown, all) => (shown.length === all.length ? "" : `${shown.length} of `) + plural(all.length, "change");
// The inputs stand under the words with which the overview counts them, each with all its changes.
const GROUPS = [
  ...impact.standings.map(([standing, words]) => [`Inputs: ${words}`, (change) => change.standing === standing]),
  ["Objects whose replacement destroys others", (change) => !change.standing && isHarmful(change)],
  ["Other objects", (change) => !change.standing && !isHarmful(change)],
].map(([heading, holds]) => [heading, impact.changes.filter(holds)]);
let picked;

// The class of a change's row, and what stands in front of it.
function markOf(change) {
  if (change.sure_count > 0) return ["destroys", `${change.sure_count}`];
  if (isHarmful(change)) return ["unsure", "?"];
  return change.reason ? ["warning", "!"] : ["still", "0"];
}

const doubtsOf = (change) => change.unsure_count > 0 && tag("unsure", `${change.unsure_count} unsure`);

// The whole module as the plan of this change, in the form that the report's picture takes.
function asObservation(change) {
  // With `prevent_destroy` there is no plan, so nothing is known of the other objects.
  const stopped = (address) => ({ address, action: "delete", dependencies: impact.objects[address], reason: "stopped by prevent_destroy", caption: true });
  if (change.protected.length) return { changes: change.protected.map(stopped) };
  const victims = new Map(change.why.map((victim) => [victim.address, victim]));
  const object = ([address, dependencies]) => {
    const victim = victims.get(address);
    const action = victim?.action ?? (change.updates.includes(address) ? "update" : "no-op");
    const reason = address in change.avoidable ? "only over an unknown" : victim?.forced_by.join(", ");
    return { address, action, dependencies, reason, caption: true };
  };
  const created = change.creates.map((address) => ({ address, action: "create" }));
  return { changes: [...Object.entries(impact.objects).map(object), ...created], why: change.why, unsure: change.unsure };
}

function withoutLosses({ standing, updates, creates, switched_off }) {
  const destroys = standing ? "destroys nothing" : "destroys nothing else";
  const done = updates.length || creates.length
    ? `It updates ${updates.length} and creates ${creates.length}, and ${destroys}.`
    : `It ${destroys}, and updates and creates nothing in this configuration.`;
  return [done, switched_off.length > 0 && ` It reaches what is switched off, so it is not known to be harmless with that on: ${switched_off.join(", ")}.`];
}

function pick(change) {
  picked = change;
  byId("change").replaceChildren();
  build(byId("change"), {}, [
    html("h2", {}, html("code", {}, change.title), ` ${change.how}`),
    html("p", {}, change.sure_count > 0 && tag("destroys", `${change.protected.length ? "would destroy" : "destroys"} ${change.sure_count}`), doubtsOf(change), change.reason && [tag("warning", "not measured"), change.reason]),
    !change.reason && (isHarmful(change) ? html("ul", {}, change.effects.map((effect) => html("li", {}, `It ${effect}`))) : html("p", {}, withoutLosses(change))),
    change.protected.length > 0 && html("p", {}, "There is no plan, so what else would go is not known."),
    !change.reason && travelPicture(asObservation(change)),
    change.chains && [html("h4", {}, "Why"), indentedText(change.chains)],
    html("p", { class: "quiet" }, "To write this as a scenario, give ", html("code", {}, "tfprobe impact show"), " its id, ", html("code", {}, change.id)),
  ]);
  drawPictures();
  for (const button of byId("changes").querySelectorAll("button")) button.ariaPressed = button.value === change.id;
  history.replaceState(null, "", `#${encodeURIComponent(change.id)}`);
}

function row(change) {
  const [state, mark] = markOf(change);
  return html("button", { type: "button", value: change.id, "aria-pressed": change === picked, click: () => pick(change) },
    html("span", { class: `count ${state}` }, mark),
    html("span", {}, html("code", {}, change.title), change.standing && html("span", { class: "quiet" }, ` ${change.how}`), " ", doubtsOf(change)));
}

function drawList() {
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const isFound = (change) => words.every((word) => `${change.title} ${change.effects}`.toLowerCase().includes(word));
  const shown = GROUPS.flatMap(([heading, all]) => {
    const found = all.filter(isFound);
    return found.length ? [html("h4", {}, heading, html("span", { class: "quiet" }, ` (${share(found, all)})`)), ...found.map(row)] : [];
  });
  byId("count").textContent = share(impact.changes.filter(isFound), impact.changes);
  byId("changes").replaceChildren(...(shown.length ? shown : [html("p", {}, "No change matches.")]));
}

function followLink() {
  const linked = impact.changes.find((change) => `#${encodeURIComponent(change.id)}` === location.hash);
  const change = linked ?? picked ?? GROUPS.flatMap(([, all]) => all)[0];
  if (change) pick(change);
}

byId("overview").textContent = [impact.overview, ...impact.warnings.map((warning) => `Warning: ${warning}`)].join(" ");
byId("search").addEventListener("input", drawList);
addEventListener("hashchange", followLink);
drawList();
followLink();
