"""Holds the cycles that Debug finds among the installed packages against Graphviz's sccmap.

usage: check.py PACKAGES_DEBUG
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

# A finding lists this many instances, and this many members of each.
MOST_INSTANCES = 32
MOST_MEMBERS = 64


def output_of(command: list[str], text: str = "", **environment: str) -> str:
    return subprocess.run(command, input=text, env=os.environ | environment, text=True,
                          stdout=subprocess.PIPE, check=True).stdout


def components_by_sccmap(listing: str) -> list[set[str]]:
    """The strongly connected components of more than one package."""
    edges = []
    for line in listing.splitlines():
        package, depends = line.split("\t")
        names = re.findall(r"(?:^|[,|]) *([a-z0-9][a-z0-9+.-]*)", depends)
        edges += [f'"p:{package}" -> "p:{name}";' for name in names]
    graphs = output_of(["sccmap"], "digraph packages {\n" + "\n".join(edges) + "\n}\n")
    clusters = re.findall(r"digraph cluster_\d+ \{(.*?)\}", graphs, re.DOTALL)
    return [set(re.findall(r'"p:([^"]+)"', cluster)) for cluster in clusters]


def report_of(program: str, listing: str) -> Any:
    with tempfile.TemporaryDirectory() as directory:
        log = Path(directory, "report.json")
        output_of([program], listing, ARC_OPTIONS=f"format=json log_path='{log}'")
        return json.loads(log.read_text())


def require(what: str, found: object, expected: object) -> None:
    if found != expected:
        sys.exit(f"{what}: arcrt says {found}, but it should be {expected}")


def main(program: str) -> None:
    listing = output_of(["dpkg-query", "-W", "-f=${Package}\t${Pre-Depends}, ${Depends}\n"])
    components = components_by_sccmap(listing)
    if not components:
        sys.exit("sccmap found no cycle, not even that of libc6 and libgcc-s1")
    report = report_of(program, listing)
    require("signatures", [each["signature"] for each in report["findings"]], ["Package.depends"])
    finding = report["findings"][0]
    require("outstanding objects", report["objects"]["outstanding"], 0)
    require("packages on cycles", report["objects"]["cycle"], sum(map(len, components)))
    require("cycles", finding["instances"], len(components))
    require("cycles listed", len(finding["examples"]), min(len(components), MOST_INSTANCES))
    require("the members are an example", finding["members"] in finding["examples"], True)
    for members in finding["examples"]:
        component = next((each for each in components if each >= set(members)), None)
        if component is None:
            sys.exit(f"arcrt names a cycle that sccmap does not, or names it twice: {members}")
        require(f"size of {members}", len(set(members)), min(len(component), MOST_MEMBERS))
        components.remove(component)
        print("both find:", " ".join(sorted(members)))


if __name__ == "__main__":
    main(sys.argv[1])
