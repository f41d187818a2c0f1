"""The report: what it says, and how it behaves in a browser."""

import html
import json
import os
import re
import shutil
import subprocess

import pandas as pd
import pytest
from click.testing import CliRunner

import exactbayes as xb
from exactbayes.cli import main

MARKUP = '<img src="x.png"><script>document.title = "ran"</script>{{ 7 * 7 }}'
LONG = "a_label_with_no_space_in_it_" * 4

# Chromium's window has a least width, so the page is measured in a frame of the width wanted.
FRAME = """<iframe src="report.html" style="width: %dpx; height: 800px; border: 0" onload="
  const page = this.contentDocument, images = [...page.images], root = page.documentElement;
  document.body.textContent = JSON.stringify({
    overflow: root.scrollWidth - root.clientWidth,
    requests: this.contentWindow.performance.getEntriesByType('resource').map(entry => entry.name),
    scripts: page.scripts.length,
    scales: images.map(image => image.clientWidth / image.naturalWidth),
    labels: [...page.querySelectorAll('td')].map(cell => cell.textContent),
  })"></iframe>"""


def words(path):
    return " ".join(
        html.unescape(re.sub(r"<style>.*?</style>|<[^>]*>", " ", path.read_text(), flags=re.DOTALL)).split()
    )


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    folder = tmp_path_factory.mktemp("private")
    rows = {"arm": [MARKUP, LONG, LONG], "won": [100, 300, None], "<i>n": [1000, 2000, 5]}
    pd.DataFrame(rows).to_csv(folder / "test.csv", index=False)
    post = xb.BinomialModel().update(folder / "test.csv", successes="won", trials="<i>n", by="arm")
    xb.compare(post).report(folder / "report.html")
    return folder / "report.html"


def test_the_parts_come_in_order(page):
    parts = ["Choose", "<picture", "<table", "How much the prior mattered", "uneven split", "2 used, 1 skipped"]
    places = [page.read_text().index(part) for part in parts]
    assert places == sorted(places)


def test_the_page_holds_everything_and_labels_stay_text(page):
    source = page.read_text()
    assert all(link.startswith(("data:", "#")) for link in re.findall(r'(?:src|srcset|href)="([^"]*)', source))
    assert "<script" not in source
    assert "<i>" not in source
    assert MARKUP in words(page)


def test_a_file_is_named_without_its_folder(page):
    assert "test.csv" in words(page)
    assert page.parent.name not in page.read_text()


def test_a_posterior_in_a_sentence(tmp_path):
    xb.BinomialModel().update(successes=7, trials=10).report(tmp_path / "coin.html", above=0.5)
    assert (
        "The rate is about 66.7% (between 39.0% and 89.1%, with 95% probability)."
        " The chance that it is above 50% is 88.7%."
    ) in words(tmp_path / "coin.html")


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("fit normal --y 3", "too little data"),
        ("fit categorical --y a,b,b,c,b", "highest for b"),
        ("rank binomial --successes 1,70,9 --trials 9,99,80 --by x,y,z --prior empirical", "y ranks first of 3"),
        ("changepoints poisson --y 1,2,1,19,18,19", "one change"),
        ("plan binomial --threshold 30% --difference 15%", "a study of 60"),
        ("predict STATE --trials 1000", "will be about 667"),
    ],
)
def test_each_verb_reports(line, said, tmp_path):
    xb.BinomialModel().update(successes=7, trials=10).save(state := tmp_path / "state.parquet")
    arguments = [str(state) if word == "STATE" else word for word in line.split()]
    CliRunner().invoke(main, [*arguments, "--report", str(tmp_path / "page.html")], catch_exceptions=False)
    assert said in words(tmp_path / "page.html")


@pytest.mark.engines
@pytest.mark.parametrize("width", [1280, 360], ids=["desktop", "phone"])
def test_in_a_browser(page, width, tmp_path):
    (frame := page.with_name("frame.html")).write_text(FRAME % width)
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-sync"
    flags += " --disable-component-update --allow-file-access-from-files --dump-dom"
    flags += " --no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    browser = shutil.which("chromium") or "chromium-browser"
    command = [browser, *flags.split(), f"--user-data-dir={tmp_path}", frame.as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    seen = json.loads(html.unescape(re.search(r"<body>(.*)</body>", dom, re.DOTALL)[1]))
    assert (seen["overflow"], seen["requests"], seen["scripts"]) == (0, [], 0)
    assert len(seen["scales"]) == 2
    assert all(0.65 < scale < 1.3 for scale in seen["scales"])  # the words in a picture stay legible
    assert {MARKUP, LONG} <= set(seen["labels"])
