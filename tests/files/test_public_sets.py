import pytest

from app.domain.scale import Scale
from app.files import ReadOptions, read_ratings
from tests.files.reading import catalogue
from tests.support.data import DATA, needs_data

pytestmark = needs_data


@pytest.mark.parametrize(
    ("name", "scale", "counts"),
    [
        ("ml-latest-small/ratings.csv", (0.5, 5), (100_836, 0, 610, 9_724)),
        ("ml-100k/u.data", (1, 5), (100_000, 0, 943, 1_682)),
        ("ml-1m/ratings.csv.gz", (1, 5), (1_000_209, 0, 6_040, 3_706)),
        ("movietweetings/ratings.dat", (0, 10), (100_000, 0, 16_554, 10_506)),
        ("filmtrust/ratings.txt", (0.5, 4), (35_497, 3, 1_508, 2_071)),
        ("epinions/ratings.csv.gz", (1, 5), (922_267, 9_826, 22_164, 296_277)),
        ("jester/ratings.csv.gz", (-10, 10), (1_810_455, 0, 24_983, 100)),
    ],
)
def test_ratings_load_with_their_published_counts(name, scale, counts):
    with read_ratings(DATA / name, Scale.between(*scale), ReadOptions(), lambda _: None) as staged:
        report = staged.report
        assert (report.read, report.repeated, len(staged.user_ids), len(staged.item_ids)) == counts


@pytest.mark.parametrize(
    ("name", "count", "item_id", "word", "category"),
    [
        ("ml-latest-small/movies.csv", 9_742, "73", "Misérables, Les", "War"),
        ("ml-1m/movies.dat", 3_883, "73", "Misérables, Les", "Musical"),
        ("ml-100k/u.item", 1_682, "543", "Misérables, Les", "Musical"),
        ("movietweetings/movies.dat", 10_506, "0002844", "Fantômas", "Crime"),
    ],
)
def test_catalogues_load_with_their_accents_and_genres(name, count, item_id, word, category):
    items = {item.item_id: item for item in catalogue((DATA / name).read_bytes()).rows}
    assert len(items) == count
    assert word in items[item_id].title
    assert category in items[item_id].categories
