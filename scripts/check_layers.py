"""Checks the direction of includes between layers, and that no modules include each other in a cycle."""

import graphlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# A layer is a directory or a file. It may include the layers listed for it, and all that those may include.
DEPENDENCIES: dict[str, list[str]] = {
    "harness/version.h": [],
    "harness/util": ["harness/version.h"],
    "harness/csv": ["harness/util"],
    "harness/model": ["harness/util"],
    "harness/system": ["harness/model"],
    "harness/credentials": ["harness/util"],
    "harness/storage": ["harness/model", "harness/credentials"],
    "harness/protocol": ["harness/storage"],
    "harness/importers": ["harness/model", "harness/csv", "harness/credentials"],
    "harness/launchers": ["harness/system", "harness/protocol"],
    "harness/fabrics": ["harness/launchers"],
    "harness/planning": ["harness/fabrics"],
    "harness/runner": ["harness/planning"],
    "harness/analysis": ["harness/model"],
    "harness/report": ["harness/analysis", "harness/storage"],
    "harness/cli": ["harness/runner", "harness/importers", "harness/report"],
    "harness/manual": ["harness/cli"],
    "harness/pin": ["harness/launchers"],
    "harness/preload": ["harness/protocol"],
    "harness/emulator": ["harness/launchers"],
    "harness/meter.h": [],
    "harness/meter": ["harness/meter.h", "harness/util"],
    "harness/bench.h": ["harness/meter.h", "harness/util"],
    "harness/message.h": ["harness/bench.h"],
    "harness/worker": ["harness/message.h", "harness/meter", "harness/system", "harness/protocol"],
    "harness/probe": ["harness/worker"],
    "pingpong": ["harness/message.h"],
    "objects": ["harness/message.h"],
    "overlap": ["harness/message.h"],
    "apps/generate": ["harness/protocol"],
    "apps/lib": ["harness/meter.h", "harness/util"],
    "apps/dataframe": ["apps/lib", "harness/csv"],
    "apps/text": ["apps/lib", "harness/bench.h"],
    "apps": ["apps/text", "apps/dataframe"],
    "workers": ["apps"],
}
MAX_JANSSON_FILES = 15
JANSSON_DIRECTORIES = ("harness/storage/", "harness/protocol/", "harness/report/renderers/")


def find_layer(path: str) -> str:
    layers = [layer for layer in DEPENDENCIES if path == layer or path.startswith(layer + "/")]
    if not layers:
        sys.exit(f"{path} is in no layer; add its directory to {Path(__file__).name}")
    return max(layers, key=len)


def collect_dependencies(layer: str) -> set[str]:
    return {layer}.union(*map(collect_dependencies, DEPENDENCIES[layer]))


def find_violations(sources: dict[str, str]) -> Iterator[str]:
    """`sources` maps paths to their text. A module is a header and the source file of the same name."""
    modules: dict[str, set[str]] = {}
    for path, text in sources.items():
        layer, module = find_layer(path), path.rsplit(".", 1)[0]
        for header in re.findall(r'^#include "(.*/.*)"', text, re.MULTILINE):
            if find_layer(header) not in collect_dependencies(layer):
                yield f"{path} includes {header}, but {layer} may not depend on {find_layer(header)}"
            modules.setdefault(module, set()).update({header.rsplit(".", 1)[0]} - {module})
    try:
        graphlib.TopologicalSorter(modules).prepare()
    except graphlib.CycleError as error:
        yield "include cycle: " + " -> ".join(reversed(error.args[1]))
    jansson_use = re.compile(r"\bjson_(t|[a-z_]+\()|<jansson")
    jansson_files = [path for path, text in sources.items() if jansson_use.search(text)]
    for path in jansson_files:
        if not path.startswith(JANSSON_DIRECTORIES):
            yield f"{path} uses Jansson, which belongs in {', '.join(JANSSON_DIRECTORIES)}"
    if len(jansson_files) > MAX_JANSSON_FILES:
        yield f"{len(jansson_files)} files use Jansson, and the limit is {MAX_JANSSON_FILES}"


def main() -> None:
    directories = {layer.split("/")[0] for layer in DEPENDENCIES}
    paths = sorted(path for directory in directories for path in (ROOT / directory).rglob("*.[ch]"))
    violations = list(find_violations({str(path.relative_to(ROOT)): path.read_text() for path in paths}))
    sys.exit("\n".join(violations) or None)


if __name__ == "__main__":
    main()
