"""The manual's examples run, and its links lead somewhere."""

import inspect
import re
import typing
from pathlib import Path

import pytest

import explain_core as ec

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples_in(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", [*filter(examples_in, PAGES)], ids=lambda page: page.name)
def test_the_examples_of_a_page_run_in_order(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    names = {}
    for example in examples_in(page):
        exec(compile(example, page.name, "exec"), names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


@pytest.mark.parametrize("name", ec.__all__)
def test_every_public_name_is_documented(name):
    public = getattr(ec, name)
    own = vars(public) if inspect.isclass(public) else {}
    members = [getattr(public, key) for key in own if not key.startswith("_")]
    described = [member for member in members if callable(member) or isinstance(member, property)]
    is_alias = typing.get_origin(public) is not None  # which can hold no docstring
    assert is_alias or all(inspect.getdoc(one) for one in [public, *described])
    assert name in (ROOT / "docs" / "python.md").read_text("utf-8")
