import csv
import json

import pytest
from arro3.io import read_parquet

from app.domain.errors import InvalidInput
from app.service.list_files import encoded
from app.service.user_files import read_user_ids
from tests.support.serving import run_command
from tests.support.shop import USER, open_shop


def test_the_file_has_the_lists_that_the_service_gives(sqlite_api, sqlite_url, tmp_path):
    api = open_shop(sqlite_api)
    orders = [{"order_id": "of a guest"}, {"user_id": "browser"}]
    api.ok("POST", "/events", [{"item_id": "i01", "type": "purchase", **who} for who in orders])
    mail = {"k": 2, "filter": "price < 40", "fields": "price,regions", "max_per": "brand:1"}
    api.ok("PUT", "/placements/mail", {"parameters": mail | {"algorithm": "slope_one"}})

    def recommend(name, *flags):
        done = run_command(sqlite_url, "recommend", tmp_path / name, *flags)
        assert done.returncode == 0, done.stderr
        return tmp_path / name

    with recommend("all.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    users = [*(f"u{n}" for n in range(60)), "browser"]
    assert [(row["user_id"], int(row["rank"])) for row in rows] == [
        (user, rank) for user in users for rank in range(1, 11)
    ]
    (tmp_path / "users").write_text(f"u7\n{USER}\n")
    flags = "--users", tmp_path / "users", "--placement", "mail", "--k", "3"
    lines = [json.loads(line) for line in recommend("some.jsonl", *flags).read_text().splitlines()]
    assert lines == [
        {"user_id": user, "rank": rank, **entry}
        for user in ("u7", USER)
        for rank, entry in enumerate(api.recommend(user, placement="mail", k=3), 1)
    ]
    table = read_parquet(recommend("some.parquet", *flags)).read_all()
    assert table["score"].to_pylist() == [line["score"] for line in lines]
    assert table["price"].to_pylist() == [str(line["attributes"]["price"]) for line in lines]
    refused = run_command(sqlite_url, "recommend", tmp_path / "all.csv", "--placement", "male")
    assert 'did you mean "mail"' in refused.stderr
    assert len((tmp_path / "all.csv").read_text().splitlines()) == len(rows) + 1


@pytest.mark.parametrize(
    "content",
    [
        "ann\nauth0|7\n\nann\nb 2\n",
        "user_id\r\nann\r\nauth0|7\r\nb 2",
        "# Exported today\nemail;Customer ID\nx;ann\ny;auth0|7\nz;b 2\n",
    ],
)
def test_users_come_one_a_line_or_in_a_table(content, tmp_path):
    (tmp_path / "users").write_text(content)
    assert read_user_ids(tmp_path / "users") == ["ann", "auth0|7", "b 2"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (("ann\n" * 10_000).encode("utf-16")[:-1], "cut short"),
        (b'user_id,name\nann,"' + b"no end\n" * 200_000, "quotes"),
    ],
    ids=["half a character", "an open quote"],
)
def test_a_damaged_file_of_users_is_refused(content, cause, tmp_path):
    (tmp_path / "users").write_bytes(content)
    with pytest.raises(InvalidInput, match=cause):
        read_user_ids(tmp_path / "users")


def test_text_is_never_a_formula_and_a_negative_score_stays_a_number():
    entry = {
        "item_id": "7",
        "score": -1.5,
        "predicted_rating": 3.0,
        "source": "new",
        "title": "=A1,",
    }
    assert encoded("csv", [], [("@u", [entry])]) == b""""'@u",1,"7",-1.5,3.0,"new","'=A1,"\n"""
