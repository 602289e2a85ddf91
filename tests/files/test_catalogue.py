import pytest

from app.domain.items import ItemUpdate
from tests.files.reading import catalogue, ratings, refusal, workbook

HEAT = ItemUpdate("007", "Heat, The", ("Crime", "Film Noir"))
SHEET = [["SKU", "Product", "Price", "Categories"], ["007", "Heat, The", 9.5, "Crime|Film Noir"]]


@pytest.mark.parametrize(
    "content",
    [
        'movieId,title,genres\n007,"Heat, The",Crime|Film Noir\n',
        "007::Heat, The::Crime|Film Noir\n",
        "007\tHeat, The\tCrime|Film Noir\n",
        "Products\n\nName;ID;Tags\nHeat, The;007;Crime, Film Noir\n",
        'id,title,genres\n007,"Heat, The",Crime; Film\xa0Noir;Crime\n',
        "id;title;genres\n007;Heat, The;['Crime', 'Film Noir']\n",
        'id;title;genres\n007;Heat, The;{Crime,"Film Noir"}\n',
        '{"id":"007","title":"Heat, The","categories":["Crime","Film Noir"]}',
        '[{"product_id":"007","id":1,"name":"Heat, The","genres":"Crime|Film Noir"}]',
        pytest.param(workbook(items=SHEET), id="workbook"),
    ],
)
def test_every_way_of_saving_gives_the_same_item(content):
    assert catalogue(content).rows == [HEAT]


def test_one_workbook_can_hold_both_ratings_and_the_catalogue():
    book = workbook(ratings=[["user", "item", "rating"], ["u", "007", 4]], items=SHEET)
    assert catalogue(book).rows == [HEAT]
    assert ratings(book).rows == [("u", "007", 4, None)]


def test_genre_flags_become_categories():
    flags = "|".join("0100000000000000001")
    assert catalogue(f"1|Hud (1963)|01-Jan-1963||http://x|{flags}\n").rows == [
        ItemUpdate("1", "Hud (1963)", ("Action", "Western"))
    ]


def test_a_column_that_the_file_lacks_is_left_alone():
    assert catalogue("item_id,hidden\na,TRUE\nb,0\nc,\n").rows == [
        ItemUpdate("a", hidden=True),
        ItemUpdate("b", hidden=False),
        ItemUpdate("c"),
    ]
    assert catalogue("item_id\na b\nc\n").rows == [ItemUpdate("a b"), ItemUpdate("c")]


def test_an_empty_cell_clears_a_title_or_categories():
    rows = catalogue("id,title,genres\na,,\nb,,(no genres listed)\n").rows
    assert rows == [ItemUpdate("a", "", ()), ItemUpdate("b", "", ())]


def test_a_later_row_changes_only_the_fields_it_has():
    read = catalogue(
        '{"id":1,"title":"Old","hidden":true}\n{"id":2}\n'
        '{"id":1,"title":"New"}\n{"id":1,"categories":["x"]}'
    )
    assert read.rows == [ItemUpdate("1", "New", ("x",), True), ItemUpdate("2")]
    assert (read.report.read, read.report.repeated) == (4, 2)


@pytest.mark.parametrize(
    "content", ["id;category\n1;Home, Garden", "id;tags\n1;Home, Garden\n2;a|b"]
)
def test_a_comma_can_belong_to_a_category(content):
    assert catalogue(content).rows[0].categories == ("Home, Garden",)


def test_accents_that_were_saved_apart_are_joined():
    rows = catalogue("id,title,genres\n1,Ame\u0301lie,Come\u0301die\n").rows
    assert rows == [ItemUpdate("1", "Amélie", ("Comédie",))]


def test_categories_that_look_alike_are_pointed_out():
    reading = catalogue("id,genres\n1,Drama\n2,drama.\n").report.reading
    assert "'Drama' and 'drama.' as different categories" in reading


@pytest.mark.parametrize(
    ("content", "titles"),
    [
        ('1::"Heat"::a\n2::\'Til Dawn::b\n', ['"Heat"', "'Til Dawn"]),
        ('1\t"Cats" Live\ta\n2\tUp\tb\n', ['"Cats" Live', "Up"]),
        ('1\t"Weird\ta\n2\tPipe 12"\tb\n', ['"Weird', 'Pipe 12"']),
        ('"ISBN";"Book-Title"\n"1";"The \\"Best\\" Of"\n', ['The "Best" Of']),
        ("1,Up\n2,Show\n3,Item\n", ["Up", "Show", "Item"]),
    ],
)
def test_titles_survive_careless_quoting_and_chance_likeness_to_a_header(content, titles):
    assert [item.title for item in catalogue(content).rows] == titles


@pytest.mark.parametrize(
    ("row", "says"),
    [
        ("2,Up,,maybe", "hidden 'maybe' is neither true nor false"),
        (f"2,{'x' * 1001},,", "over 1,000 characters"),
        (f"2,Up,{'x' * 256},", "over 255 characters"),
        (f"2,Up,{'|'.join(map(str, range(101)))},", "101 categories"),
        ("2,U\0p,,", "control character"),
        ("2,Up,a\tb,", "control character"),
        ("2,Good, Bad, Ugly,Western,no", "6 cells where 4 are expected"),
        (",Up,,", "the item is missing"),
        ("Total,,,", "a row of totals"),
    ],
    ids=lambda value: value[:20].replace("\0", ""),
)
def test_a_bad_item_names_its_line(row, says):
    content = f"id,title,genres,hidden\n1,Heat,Crime,no\n{row}\n"
    message = refusal(catalogue, content)
    assert message.startswith("line 3: ")
    assert says in message
    assert catalogue(content, skip_bad_rows=True).item_ids == ["1"]


@pytest.mark.parametrize(
    "content", ["Artikel,Bezeichnung\n1,Hut\n", "code,title\nA,Hat\n", "1,Heat,1995\n", "1,a,b,c\n"]
)
def test_doubtful_columns_name_the_flag_that_settles_them(content):
    assert "--columns" in refusal(catalogue, content)
    assert len(catalogue(content, columns="item,title").rows) == 1


def test_ratings_given_as_a_catalogue_are_refused():
    assert "without --items" in refusal(catalogue, "user,item,rating\n1,2,3\n")
