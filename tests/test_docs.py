"""Every example in the README, the manual and the docstrings runs, and prints what it shows."""

import doctest
import importlib
import os
import pkgutil
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import exactbayes

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MODULES = ["exactbayes", *(found.name for found in pkgutil.walk_packages(exactbayes.__path__, "exactbayes."))]
LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def run_python(block, names, page):
    test = doctest.DocTestParser().get_doctest(block, names, page.name, str(page), 0)
    assert doctest.DocTestRunner(optionflags=LOOSELY).run(test, clear_globs=False).failed == 0
    names.update(test.globs)


def run_shell(block):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    for command, shown in re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE):
        printed = subprocess.run(
            command,
            shell=True,
            text=True,
            env=os.environ | {"PATH": path},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        ).stdout
        assert doctest.OutputChecker().check_output(shown, printed, LOOSELY), f"$ {command}\n{printed}"


@each_page
def test_a_pages_examples(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    monkeypatch.setattr(exactbayes.Model, "catalogue", dict(exactbayes.Model.catalogue))  # a page may add a model
    names = {"__name__": "page"}
    for language, block in re.findall(
        r"^```(pycon|console|python)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE
    ):
        if language == "console":
            run_shell(block)
        elif language == "pycon":
            run_python(block, names, page)
        else:
            exec(block, names)


@each_page
def test_a_pages_links(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in PAGES[0].read_text()] == []


def test_the_generated_pages_are_current():
    for name, make in runpy.run_path(ROOT / "docs" / "generate.py")["PAGES"].items():
        assert (ROOT / "docs" / name).read_text() == make(), "run `make docs`"


def test_the_docstrings_examples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    modules = [importlib.import_module(name) for name in MODULES if not name.endswith("__main__")]
    results = [doctest.testmod(module, optionflags=LOOSELY) for module in modules]
    assert sum(result.attempted for result in results) > 0
    assert sum(result.failed for result in results) == 0
