import json
import random

from tests.support.serving import run_command


def test_a_file_and_the_same_ratings_stored_give_one_report(sqlite_url, tmp_path):
    rng = random.Random(0)
    lines = [f"u{n % 40},i{rng.randrange(30)},{rng.randint(0, 10)},{10**9 + n}" for n in range(200)]
    (ratings := tmp_path / "ratings.csv").write_text("\n".join(lines))
    of_file = json.loads(run_command(sqlite_url, "evaluate", ratings, "--json").stdout)
    assert of_file["scale"] == [0, 10]
    assert not (tmp_path / "slopeone.db").exists()
    run_command(sqlite_url, "import", ratings, "--scale", 0, 10).check_returncode()
    table = run_command(sqlite_url, "evaluate", "--report", tmp_path / "report.html").stdout
    assert "bipolar_slope_one" in table
    assert "bipolar_slope_one" in (tmp_path / "report.html").read_text()
    rmse = of_file["protocols"]["five_folds"]["algorithms"]
    assert all(f"{row['rmse']['value']:.3f}" in table for row in rmse.values())


def test_a_column_of_positions_serves_the_papers_protocol(sqlite_url, tmp_path):
    lines = [f"u{user},i{(user + at) % 30},{at},5" for user in range(60) for at in range(6)]
    (ratings := tmp_path / "order.csv").write_text("\n".join(["user,item,position,rating", *lines]))
    flags = "--leave-last-out", "--columns", "timestamp=position", "--json"
    found = json.loads(run_command(sqlite_url, "evaluate", ratings, *flags).stdout)["protocols"]
    assert list(found) == ["leave_last_out"]
    assert found["leave_last_out"]["algorithms"]["auto"]["hit_rate"]["value"] > 0.9


def test_the_report_never_overwrites_a_file_of_ratings(sqlite_url, tmp_path):
    (ratings := tmp_path / "ratings.csv").write_text("a,b,3\n")
    assert ".html" in run_command(sqlite_url, "evaluate", "--report", ratings).stderr
    assert ratings.read_text() == "a,b,3\n"
