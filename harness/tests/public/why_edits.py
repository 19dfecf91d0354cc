#!/usr/bin/env python3
"""Measures `why --base` on simulated plans of public modules with known edits.

    why_edits.py plan  OUT ENGINE [STACK...]    makes the plans, with one apply for each stack
    why_edits.py score OUT [STACK...]           runs `why --base` on each, in a git repository

TFPROBE is the program, and ENGINE the path of a `tofu`. TFPROBE_MODULES is the address of a module's
repository, with {owner} and {name} in it; the default is GitHub's. TFPROBE_FLAGS go to `tfprobe run`.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

from stacks import HELD_OUT, MODULES, TUNED

TFPROBE = os.environ.get("TFPROBE", "tfprobe")
ADDRESS = os.environ.get("TFPROBE_MODULES", "https://github.com/{owner}/{name}.git")

# Keeps each plan that tfprobe has the engine show, with the modules that were fetched for it. Those
# lose their `prevent_destroy`, under which no plan would be made.
WRAPPER = """#!/bin/sh
if [ "$1" = plan ]; then
  grep -rlE --include=main.tf 'prevent_destroy += true' .terraform/modules |
    xargs -r sed -i -E 's/(prevent_destroy +=) true/\\1 false/'
fi
if [ "$1" = show ] && [ -f plan-name.txt ]; then
  kept={kept}/$(cat plan-name.txt)
  mkdir -p "$kept" && {engine} "$@" > "$kept/shown" || exit
  if grep -q '"planned_values"' "$kept/shown" && [ ! -f "$kept/plan.json" ]; then
    cp "$kept/shown" "$kept/plan.json"
    tar -c --exclude=.git --exclude=examples --exclude=test .terraform/modules | tar -x -C "$kept"
  fi
  exec cat "$kept/shown"
fi
exec {engine} "$@"
"""


def write(folder, files):
    def address(found):
        owner, name = MODULES[found[1]].split("/")
        return "git::" + ADDRESS.format(owner=owner, name=name)

    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(re.sub(r"@(\w+)@", address, text))


def edited(stack, edits):
    """The files with every line moved down, and the pattern of victims for each edit's place."""
    files = {name: ("# Moved.\n\n" if name.endswith(".tf") else "") + it for name, it in stack["files"].items()}
    for file, old, new, *pattern in stack["decoys"] + edits:
        assert files[file].count(old) == 1, (file, old)
        same = len(os.path.commonprefix([old, new]))
        mark = f"\0{pattern[0]}\0" if pattern else ""
        files[file] = files[file].replace(old, new[:same] + mark + new[same:])
    truth = {}
    for name, text in files.items():
        for found in re.finditer("\0(.*?)\0", text):
            truth[f"{name}:{text.count(chr(10), 0, found.start()) + 1}"] = found[1]
        files[name] = re.sub("\0.*?\0", "", text)
    return files, truth


def plan(out, engine, stack):
    shutil.rmtree(out, ignore_errors=True)
    write(out / "base", stack["files"])
    scenario = 'question = "What does each edit destroy?"\nstep "base" { config = "base" }\n'
    for name, edits in stack["plans"].items():
        write(out / name, edited(stack, edits)[0] | {"plan-name.txt": name})
        scenario += f'step "{name}" {{\n  config = "{name}"\n  command = "plan"\n  expect {{ error = false }}\n}}\n'
    (out / "edits.probe.hcl").write_text(scenario)
    (out / "tofu").write_text(WRAPPER.format(kept=shlex.quote(str(out / "kept")), engine=shlex.quote(engine)))
    (out / "tofu").chmod(0o755)
    flags = shlex.split(os.environ.get("TFPROBE_FLAGS", ""))
    subprocess.run([TFPROBE, "run", "edits.probe.hcl", "--simulate", "--engine", "./tofu", *flags], cwd=out)


def score(out, name, stack, counts):
    files, truth = edited(stack, stack["plans"][name])
    folder = out / "kept" / name
    if not (folder / "plan.json").exists():
        counts["plans that are missing"] += 1
        return
    write(folder, stack["files"])
    author = "-c user.name=test -c user.email=test@example.com -c commit.gpgsign=false"
    commit = f"git init -q && git add {' '.join(files)} && git {author} commit -q --allow-empty -m base"
    subprocess.run(commit, shell=True, cwd=folder, check=True)
    write(folder, files)
    why = [TFPROBE, "why", "plan.json", "--base", "HEAD", "--json"]
    changes = json.loads(subprocess.run(why, cwd=folder, check=True, capture_output=True).stdout)["changes"]
    counts["plans" if changes else "plans without a victim"] += 1
    for change in changes:
        right = {place for place, pattern in truth.items() if re.search(pattern, change["address"])}
        edits = [edit for chain in change["chains"] for edit in chain[0].get("edits", [])]
        sure = {edit["place"] for edit in edits if not edit.get("uncertain")}
        named = {edit["place"] for edit in edits}
        faults = {
            "without the right edit": not right or not right <= named,
            "whose right edit is uncertain": right <= named and not right <= sure,
            "with a wrong edit that is uncertain": bool(named - sure - right),
            "with a wrong edit that is certain": bool(sure - right),
            "with a further chain that has no edit": any("edits" not in it[0] for it in change["chains"]),
        }
        counts["victims"] += 1
        for fault in filter(faults.get, faults):
            counts[f"victims {fault}"] += 1
            print(f"  {out.name}/{name}: {change['address']}: {fault}: {sorted(named)}, not {sorted(right)}")


def main(command, out, *rest):
    engine, names = (rest[0], rest[1:]) if command == "plan" else (None, rest)
    for title, stacks in [("tuned on", TUNED), ("held out", HELD_OUT)]:
        counts = Counter()
        for name, stack in stacks.items():
            if names and name not in names:
                continue
            folder = Path(out).resolve() / name
            if engine:
                plan(folder, engine, stack)
            else:
                for edits in stack["plans"]:
                    score(folder, edits, stack, counts)
        if counts:
            print(f"{title}: " + ", ".join(f"{count} {what}" for what, count in counts.items()))


if __name__ == "__main__":
    main(*sys.argv[1:])
