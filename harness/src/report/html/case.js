
const OUTCOME_WORDS = {
  claim: { held: "holds", broken: "refuted" },
  answer: { held: "yes", broken: "no" },
};

function checksTable(judgements, scenario) {
  const rows = judgements.flatMap((judgement) => {
    const checks = judgement.checks ?? [{}];
    const word = OUTCOME_WORDS[judgement.role]?.[judgement.outcome];
    // "No" is as good an answer as "yes", so it is not drawn as a failure.
    const outcome = judgement.role === "answer" && word ? html("span", { class: "tag" }, word) : tag(judgement.outcome, word);
    const title = [judgement.role, judgement.name].filter(Boolean).join(" ");
    // The checks of an upgrade stand in no file, and have the line 0.
    const place = judgement.line > 0 && html("span", { class: "quiet", title: `${scenario.file}:${judgement.line}` }, ` line ${judgement.line}`);
    const block = html("th", { scope: "row", rowspan: checks.length }, outcome, title, place);
    return checks.map((check, row) => html("tr", {},
      row === 0 && block,
      html("td", {}, html("code", {}, [check.check, check.subject].filter(Boolean).join(" "))),
      html("td", {}, check.expected),
      html("td", { class: judgement.role === "answer" ? "" : check.outcome ?? "" }, check.outcome && `${{ held: "=", unsure: "?" }[check.outcome] ?? "≠"}\u00a0${check.observed}`,
        (check.details ?? []).map((line) => html("div", {}, html("code", {}, line))))));
  });
  return table({ class: "checks stacks" }, ["Block", "Check", "Expected", "Observed"], rows);
}

function changesTable(observation, shortfalls) {
  const values = (differences) =>
    (differences ?? []).map((it) => html("div", {}, html("code", {}, `${it.path}: ${JSON.stringify(it.before)} → ${JSON.stringify(it.after)}`)));
  const row = (address, action, ...cells) =>
    html("tr", {}, html("th", { scope: "row" }, html("code", {}, address)), html("td", { class: severity(action) }, action), cells.map((it) => html("td", {}, it)));
  return table({}, ["Object", "Action", "Reason", "Forced by", "Unknown", "Null", "Values"], [
    (observation.drift ?? []).map((it) => row(it.address, `drift: ${it.action}`, "", "", "", "", values(it.differences))),
    observation.changes.map((it) => row(it.address + (it.deposed ? " (deposed)" : ""), it.action, [it.reason, shortfalls[it.address]].filter(Boolean).join("; "),
      it.replace_paths?.join(", "), it.unknown?.join(", "), it.null?.join(", "), values(it.differences))),
  ]);
}

function trialsTable(trials) {
  const finding = (it) => html("div", {}, tag(it.unsure ? "unsure" : "fail", it.kind), it.text);
  return table({}, ["The call that failed", "After the retry"], trials.map((trial) => html("tr", {},
    html("th", { scope: "row" }, html("code", {}, `${trial.operation} ${trial.address}`)),
    html("td", {}, trial.findings?.map(finding) ?? "as undisturbed", trial.scenario && html("div", { class: "quiet" }, trial.scenario)))));
}

function stepSection(step, position, scenario) {
  const seen = step.observation;
  const shortfalls = step.shortfalls ?? {};
  const isDone = step.command !== "plan" && !step.shortfalls;
  const part = (title, contents) => [html("h4", {}, title), contents];
  const diagnostic = (it) => [html("p", {}, tag(it.severity), it.summary, html("span", { class: "quiet" }, ` ${it.place ?? it.address ?? ""}`)), it.detail && html("pre", {}, it.detail)];
  const does = [step.engine && `switch to ${step.engine.name} ${step.engine.version}`, ...(step.does ?? []), step.command];
  const provider = ([source, it]) => [source, it.attached ? "attached" : it.version ?? "local build", it.path, it.sha256 && `(sha256 ${it.sha256.slice(0, 12)})`].filter(Boolean).join(" ");
  return html("section", { class: "step" },
    html("h3", {}, `Step ${position + 1}: ${step.name} `, !seen && tag("untested", "not reached"), seen?.failed && tag("error", `${seen.failed} failed`)),
    html("p", {}, html("code", {}, does.filter(Boolean).join("; "))),
    step.providers && html("p", { class: "quiet" }, Object.entries(step.providers).map(provider).join(" · ")),
    step.configuration.map(([path, number]) => folded(`Configuration: ${path}`, () => html("pre", {}, data("sources")[number]))),
    step.judgements && part("Expected beside observed", checksTable(step.judgements, scenario)),
    seen?.changes?.length > 0 && part(isDone ? "How the change travelled" : "What was planned",
      [travelPicture(seen, shortfalls), folded("The plan as a table", () => changesTable(seen, shortfalls))]),
    seen?.unsure && part("What the simulation cannot know", seen.unsure.map((it) => html("p", {}, tag("unsure"), html("code", {}, it.address), `: ${it.reason}`))),
    step.causes && part("Why", indentedText(step.causes)),
    step.every_hop && folded("Every hop and instance", () => indentedText(step.every_hop)),
    seen?.calls && part("Provider calls", timeline(seen.calls, step.gaps ?? [])),
    step.fault_trials && part("Each call made to fail, and retried", trialsTable(step.fault_trials)),
    seen?.diagnostics && part("Diagnostics", seen.diagnostics.map(diagnostic)),
    seen?.tainted && html("p", {}, "Tainted afterwards: ", html("code", {}, seen.tainted.join(", "))),
    seen?.outputs && folded("Outputs", () => html("pre", {}, JSON.stringify(seen.outputs, null, 2))));
}

function openCase(scenario, cell) {
  const it = data(`case-${cell.number}`);
  const dialog = byId("case");
  const cluster = it.cluster && `${[it.cluster.kind, it.cluster.image].filter(Boolean).join(" ")} cluster ${it.cluster.version}`;
  const versions = [`${cell.engine} (sha256 ${it.engine.sha256.slice(0, 12)})`, cluster, it.simulated && "the apply was simulated", ...Object.entries(it.providers ?? {}).map((pair) => pair.join(" "))];
  dialog.replaceChildren();
  build(dialog, {}, [
    html("header", {}, html("h2", { id: "case-title" }, tag(it.verdict), it.id), html("button", { type: "button", click: () => dialog.close() }, "Close")),
    html("p", {}, scenario.question),
    html("p", { class: "quiet" }, [scenario.file, ...versions].filter(Boolean).join(" · ")),
    it.reason && html("pre", { class: it.verdict }, it.reason),
    (it.warnings ?? []).map((warning) => html("p", {}, `Warning: ${warning}`)),
    it.rerun && html("pre", { class: "rerun", "aria-label": "The command that runs this case alone" }, it.rerun),
    it.steps.map((step, position) => stepSection(step, position, scenario)),
  ]);
  if (!dialog.open) dialog.showModal();
  drawPictures();
  dialog.scrollTop = 0;
  // The reason of a case in error is at the top.
  if (cell.step > 0 && cell.verdict !== "error") dialog.querySelectorAll(".step")[cell.step].scrollIntoView();
  history.replaceState(null, "", `#${encodeURIComponent(it.id)}`);
}
