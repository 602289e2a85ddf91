import json

import pytest
from rich.console import Console

from app.domain.errors import InvalidInput
from app.domain.rows import NO_ROWS
from app.evaluation import as_dict, as_html, as_table, evaluate, evaluate_as_papers, splits
from tests.engine.sites import ODD_SITES, SCALE, noise, serials


def evaluated(rows):
    return evaluate(rows, SCALE, lambda _: None)


@pytest.fixture(scope="module")
def report():
    return evaluated(serials(users=60, items=60))


def test_report_has_every_algorithm_with_auto_ahead(report):
    protocols = as_dict(report)["protocols"]
    rows = protocols["replay"]["algorithms"]
    assert len(rows) == 7
    assert len(protocols["five_folds"]["algorithms"]) == 5
    assert rows["auto"]["hit_rate"]["low"] > rows["popular"]["hit_rate"]["high"]
    assert 0 < rows["auto"]["hit_rate_few_ratings"]["cases"] < rows["auto"]["hit_rate"]["cases"]
    assert rows["auto"]["coverage"]["value"] > rows["popular"]["coverage"]["value"]


def test_table_and_page_show_the_figures_and_the_notes(report):
    console = Console(width=200)
    with console.capture() as capture:
        console.print(as_table(report))
    figure = report.sections[0].algorithms["popular"]["hit_rate"].value
    for text in (capture.get(), as_html(report)):
        assert f"{figure:.3f}" in text
        assert "bipolar_slope_one" in text
        assert "All-but-one was left out" in text


def test_page_loads_nothing(report):
    assert not [word for word in ("src=", "href=", "url(", "<script") if word in as_html(report)]


@pytest.mark.parametrize("name", [name for name in ODD_SITES if name != "many items"])
def test_odd_data_gives_a_report_in_every_form(name):
    report = evaluated(ODD_SITES[name])
    assert "five_folds" in json.loads(json.dumps(as_dict(report), allow_nan=False))["protocols"]
    assert report.summary in as_html(report)
    assert list(Console().render(as_table(report)))


def test_report_says_why_lists_were_not_measured():
    one_each = evaluated(ODD_SITES["one item"])
    assert any("Lists were not measured" in note for note in one_each.notes)


def test_ratings_that_are_all_low_count_as_likes_and_the_report_says_so():
    report = evaluated(ODD_SITES["all hated"])
    assert report.sections[0].protocol == "replay"
    assert any("Check that the scale is right" in note for note in report.notes)


def test_papers_protocol_finds_the_next_item_of_a_serial():
    [section] = evaluate_as_papers(serials(), SCALE, lambda _: None).sections
    auto, popular = section.algorithms["auto"], section.algorithms["popular"]
    assert auto["hit_rate"].value >= auto["ndcg"].value > 0.5 > popular["hit_rate"].high


def test_papers_protocol_says_how_to_give_an_order():
    with pytest.raises(InvalidInput, match="timestamp=position"):
        evaluate_as_papers(ODD_SITES["no times"], SCALE, lambda _: None)


def test_no_ratings_are_refused_with_the_cure():
    with pytest.raises(InvalidInput, match="import some"):
        evaluated(NO_ROWS)


def test_large_set_is_sampled_and_progress_runs_to_one(monkeypatch):
    monkeypatch.setattr("app.evaluation.report.MOST_RATINGS", 300)
    monkeypatch.setattr(splits, "PAPER_TRAIN", 100)
    monkeypatch.setattr(splits, "PAPER_TEST", 100)
    shares = []
    report = evaluate(noise(900), SCALE, shares.append)
    assert report.ratings == 900
    assert "random whole users" in report.notes[0]
    assert [section.protocol for section in report.sections] == [
        "replay",
        "five_folds",
        "all_but_one",
    ]
    assert [round(share, 9) for share in shares] == sorted(round(share, 9) for share in shares)
    assert shares[-1] == 1
