"""The commands and requests in the manual work as written."""

import re

import pytest

from tests.support.markdown import run_page
from tests.support.serving import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


@pytest.mark.parametrize("page", ["README.md", "docs/api.md"])
def test_a_pages_commands_print_what_it_shows(sqlite_api, sqlite_url, tmp_path, page):
    variables = {"SLOPEONE_DATABASE_URL": sqlite_url}
    assert len(run_page(ROOT / page, sqlite_api.base_url.port, tmp_path, variables=variables)) > 3


def test_every_link_between_pages_leads_somewhere():
    links = [
        (page, link)
        for page in PAGES
        for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    ]
    assert len(links) > 20
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []


def test_the_interface_page_names_every_route(sqlite_api):
    text = (
        (ROOT / "docs/api.md")
        .read_text()
        .replace("u2", "{user_id}")
        .replace("/stove", "/{item_id}")
    )
    assert [
        path for path in sqlite_api.ok("GET", "/openapi.json")["paths"] if path not in text
    ] == []
