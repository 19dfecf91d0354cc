#!/usr/bin/env python3
"""Measures whether the examples of public modules apply under `--simulate`, and then plan empty.

    examples.py run   OUT ENGINE [TEXT...]    runs those in examples.txt whose name has a TEXT, or all
    examples.py score OUT [TEXT...]           prints the results that are in OUT again

TFPROBE is the program, and ENGINE an engine spec. TFPROBE_MODULES is the address of a module's
repository, with {owner} and {name} in it; the default is GitHub's. TFPROBE_FLAGS go to `tfprobe run`.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path

TFPROBE = os.environ.get("TFPROBE", "tfprobe")
ADDRESS = os.environ.get("TFPROBE_MODULES", "https://github.com/{owner}/{name}.git")

# The registry ignores the case of an owner's name, and a mirror may not.
OWNERS = {"cloudnationhq": "CloudNationHQ"}

# For required variables, where an example has no `.tfvars` file. Any other gets "example".
VALUES = {
    "project_id": "example-project",
    "region": "us-west-2",
    "vpc_azs": ["us-west-2a", "us-west-2b"],
    "location": "northeurope",
    "force_destroy": True,
    "alb_logs_prefixes": ["alb"],
    "nlb_logs_prefixes": ["nlb"],
    "target_size": 1,
}

SCENARIO = """question = "Does the example apply, and then plan empty?"
step "apply" {{
  variables = {variables}
  providers = {providers}
}}
step "plan" {{
  command = "plan"
  expect {{ converges = true }}
}}
"""


def git(*words):
    return subprocess.run(["git", *words], check=True, stdout=subprocess.PIPE, text=True).stdout


def address(repository):
    owner, name = repository.split("/")
    return ADDRESS.format(owner=OWNERS.get(owner, owner), name=name)


def checkout(out, repository, tag):
    folder = out / f"{repository.replace('/', '+')}@{tag}"
    if not folder.exists():
        git("clone", "-q", "--no-checkout", address(repository), folder)
        # A mirror may lack large archives, and no example here reads one.
        git("-C", folder, "sparse-checkout", "set", "--no-cone", "/*", "!*.zip")
        git("-C", folder, "checkout", "-q", tag)
    return folder


def newest(repository, constraint):
    """The tag of the newest release that a version constraint allows."""

    def numbers(text):
        return [int(it) for it in re.findall(r"\d+", text)]

    def allows(version, sign, text):
        given = numbers(text)
        bound = (given + [0, 0])[:3]
        if sign == "~>":
            fixed = max(len(given) - 1, 1)
            return version >= bound and version[:fixed] == bound[:fixed]
        return ("<" if version < bound else ">" if version > bound else "=") in {"": "=", "!=": "<>"}.get(sign, sign)

    tags = re.findall(r"refs/tags/(v?\d+\.\d+\.\d+)$", git("ls-remote", "--tags", address(repository)), re.M)
    bounds = re.findall(r"([~<>!=]*)\s*v?([\d.]+)", constraint)
    return max((tag for tag in tags if all(allows(numbers(tag), *it) for it in bounds)), key=numbers)


def localise(out, folder):
    """Points the registry sources in a module, and in all that it calls, at checkouts."""

    def call(found):
        block = found[0]
        source = re.search(r'^\s*source\s*=\s*"(.*?)"', block, re.M)[1]
        if registry := re.fullmatch(r"([\w-]+)/([\w-]+)/(\w+)(?://(.*))?", source):
            owner, name, provider, inside = registry.groups("")
            repository = f"{owner}/terraform-{provider}-{name}"
            version = re.search(r'^  version\s*=\s*"(.*?)".*', block, re.M)
            target = checkout(out, repository, newest(repository, version[1] if version else "")) / inside
            block = block.replace(version[0], "", 1) if version else block
            block = block.replace(f'"{source}"', f'"{os.path.relpath(target, folder)}"', 1)
            localise(out, target)
        elif source.startswith("."):
            localise(out, (folder / source).resolve())
        return block

    for file in folder.glob("*.tf"):
        file.write_text(re.sub(r"^module .*?^}", call, file.read_text(), flags=re.M | re.S))


def variables(folder):
    """Has the engine load the example's plainest `.tfvars` file, or else gives values for the required variables."""
    if (folder / "terraform.tfvars").exists():
        return {}
    if own := sorted(folder.glob("*.tfvars"), key=lambda it: len(it.name)):
        (folder / "terraform.tfvars").write_text(own[0].read_text())
        return {}
    text = "\n".join(file.read_text() for file in sorted(folder.glob("*.tf")))
    blocks = re.findall(r'^variable "(.*?)" \{(\}|.*?^\})', text, re.M | re.S)
    return {name: VALUES.get(name, "example") for name, body in blocks if not re.search(r"^\s*default\s*=", body, re.M)}


def run(out, engine, report, repository, tag, example, pins):
    folder = checkout(out, repository, tag) / "examples" / example
    localise(out, folder)
    providers = dict(pin.split("=") for pin in pins)
    scenario = SCENARIO.format(variables=json.dumps(variables(folder)), providers=json.dumps(providers))
    (folder / "example.probe.hcl").write_text(scenario)
    report.mkdir(parents=True, exist_ok=True)
    (report / "results.json").unlink(missing_ok=True)
    flags = shlex.split(os.environ.get("TFPROBE_FLAGS", ""))
    command = [TFPROBE, "run", "example.probe.hcl", "--simulate", "--engine", engine, "--out", report, *flags]
    with open(report / "printed.txt", "w") as printed:
        subprocess.run(command, cwd=folder, stdout=printed, stderr=printed)


def verdict(report):
    if not (report / "results.json").exists():
        return "missing"
    return json.loads((report / "results.json").read_text())["cases"][0]["verdict"]


def main(command, out, *rest):
    engine, texts = (rest[0], rest[1:]) if command == "run" else (None, rest)
    out = Path(out).resolve()
    counts = defaultdict(lambda: defaultdict(Counter))
    for line in Path(__file__).with_name("examples.txt").read_text().splitlines():
        if line.startswith("#"):
            continue
        repository, tag, example, half, *pins = line.split()
        name = f"{repository}/{example}"
        if texts and not any(text in name for text in texts):
            continue
        report = out / "reports" / name
        if engine:
            run(out, engine, report, repository, tag, example, pins)
        result = verdict(report)
        print(f"{result:8}{half:7}{name}", *pins, flush=True)
        provider = re.search("/terraform-(aws|google|azure)", repository)[1]
        for column in (half, "all"):
            counts[provider][column][result] += 1
    for provider, columns in counts.items():
        tallies = (f"{it} {columns[it]['pass']} of {columns[it].total()}" for it in ("first", "last", "later", "all"))
        print(f"{provider}: " + ", ".join(tallies))


if __name__ == "__main__":
    main(*sys.argv[1:])
