"""In the docs, `sh` blocks run, commands in other blocks are accepted, and link targets exist.

A block that needs a cluster, the user's own files or minutes of time is fenced as `console`.
"""

import os
import re
import subprocess

import pytest
from conftest import BUILD, ROOT, list_variants, run_mpimeter

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def find_code_blocks(page, language):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.M | re.S)
    return [text for name, text in found if language in (name, None)]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if find_code_blocks(page, "sh")], ids=lambda page: page.name
)
def test_examples_run(page):
    script = "\n".join(find_code_blocks(page, "sh"))
    environment = {**os.environ, "PATH": f"{BUILD / 'bin'}:{os.environ['PATH']}"}
    process = subprocess.run(
        ["bash", "-exc", script], env=environment, capture_output=True, text=True, timeout=200
    )
    missing = re.search(
        r"nothing is left to run: .* it needs (the package \S+|SimGrid).*\n\Z", process.stderr
    )
    if missing:
        pytest.skip(f"{page.name} needs {missing[1]}")
    assert process.returncode == 0, process.stderr[-3000:]


def test_every_command_option_and_make_target_exists():
    listed = run_mpimeter("list").stdout
    unbuilt = {
        name for name, missing_packages in list_variants().items() if next(iter(missing_packages.values()))
    }
    makefiles = subprocess.run(["make", "-C", ROOT, "-pq", "clean"], capture_output=True, text=True).stdout
    for page in PAGES:
        text = "\n".join(
            find_code_blocks(page, None) + re.findall(r"`((?:mpimeter|make) [^`\n]*)`", page.read_text())
        )
        for command, rest in re.findall(r"\bmpimeter ([a-z]+)\b((?:.*\\\n)*.*)", text):
            if unbuilt & set(rest.split()):
                continue
            known = run_mpimeter(command, "--help").stdout + listed + "--help "
            for option in re.findall(r" (--[a-z-]+)", re.split(r" -- | \| |&&|;", rest)[0]):
                assert option + " " in known, f"{page.name}: {command} {option}"
        for target in re.findall(r"(?:^|&& )make ([a-z-]+)", text, re.M):
            assert re.search(rf"^{target}:", makefiles, re.M), f"{page.name}: make {target}"


def test_link_targets_exist():
    for page in PAGES:
        for link in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text()):
            assert (page.parent / link).exists(), f"{page.name}: {link}"
