"""Between them, these run every shell block of the guide as written."""

import re
import shutil
import sys
from pathlib import Path

import pytest

from tests.support.markdown import run_blocks, shell_blocks
from tests.support.postgres import free_port
from tests.support.programs import require
from tests.support.serving import ROOT

BLOCKS = shell_blocks(ROOT / "docs" / "guide.md")
# Each type checker fails on a mark that no error is under, as it would be if the types were lax.
CLIENTS = {
    "python": ("example.py", "_ = lambda: entry.predicted_ratnig  # type: ignore[attr-defined]"),
    "typescript": ("example.ts", "// @ts-expect-error\nlist.data.items[0].predicted_ratnig;"),
}


def block_for(language):
    [block] = [block for block in BLOCKS if f"examples/clients/{language}" in block.commands]
    return block


def test_guide_leads_from_the_demo_to_a_shop_that_outlives_it(checkout, tmp_path):
    require(shutil.which("curl"), "curl is not installed; get it with `apt-get install curl`")
    blocks = [block for block in BLOCKS if block not in map(block_for, CLIENTS)]
    # The generous timeout keeps a busy machine from setting off the fallback early.
    variables = {"TMPDIR": str(tmp_path), "SHOP_TIMEOUT": "60"}
    done = run_blocks(
        blocks, free_port(), checkout, other_ports={8080: free_port()}, variables=variables
    )
    recipes = [block for block in done if re.search("# (Home|The front page):", block.commands)]
    assert len(recipes) == 3
    for block in recipes:
        asked = re.findall(r"^api (?!.*/predictions/)", block.commands, re.MULTILINE)
        assert block.output.count('"items":[{') == len(asked)
        assert '"notes"' not in block.output


@pytest.mark.parametrize("language", CLIENTS)
def test_generated_client_calls_the_service_and_catches_a_misspelt_field(
    language, checkout, serve, sqlite_url
):
    source, misspelling = CLIENTS[language]
    if language == "typescript":
        require(shutil.which("npm"), "npm is not installed; it comes with Node.js 26")
    else:
        uv = shutil.which("uv") or shutil.which("uv", path=Path(sys.executable).parent)
        require(uv, "uv is not installed; get it with `pip install uv`")
    with (checkout / "examples" / "clients" / language / source).open("a") as example:
        print(misspelling, file=example)
    with serve(sqlite_url, api_key="secret") as api:
        api.ok("PUT", "/items/capo", {"title": "Capo"})
        api.rate("someone: capo4")
        done = run_blocks(
            [block_for(language)],
            api.base_url.port,
            checkout,
            variables={"SLOPEONE_API_KEY": "secret"},
        )
        assert list(api.ratings_of(f"{language}/1").values()) == [5]
    assert "\nCapo: " in done[0].output
