"""The runner of pages has to fail when a page is wrong, or the tests of the docs prove nothing."""

import shutil

import pytest

from tests.support.markdown import run_page
from tests.support.programs import require


def page(folder, *blocks):
    text = "".join(f"```{form}\n{content}\n```\n" for form, content in blocks)
    (folder / "page.md").write_text(text)
    return folder / "page.md"


def test_blocks_share_a_shell_and_get_the_given_port(tmp_path):
    path = page(tmp_path, ("sh", "URL=localhost:8000"), ("sh", "echo $URL 8000"))
    assert run_page(path, 1234, tmp_path)[1].output == "localhost:1234 8000\n"


@pytest.mark.parametrize(
    "blocks",
    [
        [("sh", "false\ntrue")],
        [("sh", "echo one"), ("text", "two")],
        [("sh", """echo '{"a": 1}'"""), ("json", '{"b": 1}')],
        [("sh", """echo '{"a": [1]}'"""), ("json", '{"a": ["1"]}')],
    ],
)
def test_failing_command_or_other_output_fails_the_page(tmp_path, blocks):
    with pytest.raises(AssertionError, match="line 1"):
        run_page(page(tmp_path, *blocks), 1234, tmp_path)


def test_error_status_fails_the_page(tmp_path, sqlite_api):
    require(shutil.which("curl"), "curl is not installed; get it with `apt-get install curl`")
    path = page(tmp_path, ("sh", "curl http://127.0.0.1:8000/items/unknown"))
    with pytest.raises(AssertionError, match="no such item"):
        run_page(path, sqlite_api.base_url.port, tmp_path)
