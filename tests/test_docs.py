"""The docs' examples run, with the smallest sizes, and their links lead somewhere."""

import re
import runpy
import shlex
from pathlib import Path

import pytest

import yukawalab
from yukawalab import api
from yukawalab.config.load import load_study

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*.md")), *ROOT.glob("examples/*/README.md")]
BLOCK = re.compile(r"^```(python|sh|toml)\n(.*?)^```", re.DOTALL | re.MULTILINE)
WITH_EXAMPLES = [
    page for page in PAGES if page.parent.name == "docs" and BLOCK.search(page.read_text(encoding="utf-8"))
]
# What the examples do not show is left out, to save time.
FEWER = {
    f"processes.{name}.enabled": False for name in ("ww_fusion", "zz", "qq", "enuw", "eez", "zh_visible", "tautau")
}


@pytest.mark.whole_run
@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.stem)
def test_examples_run(page, tmp_path, monkeypatch, command, tiny):
    run = api.run

    def run_tiny(study, output=None, *, overrides=None, **options):
        kind = load_study(study).kind
        sizes = tiny[kind] | (
            FEWER | {"sizes.events": 1500, "sizes.tagger_events": 200, "sizes.shard_events": 250}
            if kind == "dijet"
            else {}
        )
        return run(study, output, overrides=sizes | dict(overrides or {}), **options | {"workers": 1})

    for module in (api, yukawalab):
        monkeypatch.setattr(module, "run", run_tiny)
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, text in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            exec(text, names)
        elif language == "toml":
            named = re.match(r"# (\S+\.toml)\n", text)
            path = Path(named[1] if named else "unnamed.toml")
            path.write_text(text, encoding="utf-8")
            if re.search(r'^base = "(dijet|tau-cp)', text, re.MULTILINE):
                load_study(path)
        else:
            for line in re.findall(r"^yukawalab (.*)", text.replace("\\\n", " "), re.MULTILINE):
                status, _, errors = command(*shlex.split(line, comments=True))
                assert status == 0, errors


def test_the_reference_pages_are_current():
    for name, text in runpy.run_path(ROOT / "docs/make_reference.py")["pages"]().items():
        assert (ROOT / "docs" / name).read_text(encoding="utf-8") == text, "run `make docs`"


def test_links_lead_to_files():
    links = [
        (page, target)
        for page in PAGES
        for target in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text(encoding="utf-8"))
    ]
    assert links
    assert [(page.name, target) for page, target in links if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/*/*.toml")), ids=lambda path: path.stem)
def test_the_examples_study_files_load(path):
    assert load_study(path).name
