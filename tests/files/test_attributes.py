import pytest

from app.domain.times import NO_TIME
from tests.files.reading import at, catalogue, refusal, workbook


def column(*cells, name="x"):
    content = "id;x\n" + "".join(f"{n};{cell}\n" for n, cell in enumerate(cells))
    return [item.attributes["x"] for item in catalogue(content, attributes=name).rows]


@pytest.mark.parametrize(
    "content",
    [
        "id,Unit price,Brand,sale,regions,note\n1,9.5,Acme,TRUE,EU|US,x\n",
        "id;unit_price;brand;sale;regions\n1;9,50 €;Acme;yes;['EU', 'US']\n",
        '{"id":1,"unitPrice":9.5,"brand":"Acme","sale":true,"regions":["EU","US"]}',
        pytest.param(
            workbook(
                items=[
                    ["id", "Unit price", "brand", "sale", "regions"],
                    [1, 9.5, "Acme", True, "EU|US"],
                ]
            ),
            id="workbook",
        ),
    ],
)
def test_every_way_of_saving_gives_the_same_attributes(content):
    (item,) = catalogue(content, attributes="price=Unit price,brand,sale,regions").rows
    assert item.attributes == {"price": 9.5, "brand": "Acme", "sale": True, "regions": ["EU", "US"]}


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", "", "n/a", "-2.5"], [1, None, None, -2.5]),
        (["1,234.5", "1,000"], [1234.5, 1000]),
        (["1.234,5", "1.000"], [1234.5, 1000]),
        (["38", "L", "XL"], ["38", "L", "XL"]),
        (["10115"] * 1_500 + ["01067"], ["10115"] * 1_500 + ["01067"]),
        (["12345678901234567890"], ["12345678901234567890"]),
        (["NA", "EU"], ["NA", "EU"]),
        (["a", "a|b"], [["a"], ["a", "b"]]),
    ],
)
def test_the_whole_column_decides_its_type(cells, values):
    assert column(*cells) == values


def test_a_type_can_be_given():
    assert column("38", "40", name="x:text") == ["38", "40"]
    assert column("1", "0", name="x:boolean") == [True, False]
    assert column("a, b", name="x:list") == [["a", "b"]]
    assert "line 3: x 'ask' is not a number" in refusal(
        catalogue, "id,x\n1,5\n2,ask\n", attributes="x:number"
    )


def test_a_stray_cell_does_not_make_text_of_numbers():
    message = refusal(catalogue, "id,price\n1,5\n2,6\n3,ask\n", attributes="price")
    assert "line 4: price 'ask' is no number, but most of its column is" in message


def test_json_keeps_its_own_types_and_a_key_may_come_late():
    lines = '{"id":1}\n' * 3_000 + '{"id":2,"zip":"123","attributes":{"n":7,"t":"7","gone":null}}'
    rows = catalogue(lines, attributes="zip").rows
    assert [row.attributes for row in rows] == [
        None,
        {"zip": "123", "n": 7, "t": "7", "gone": None},
    ]


@pytest.mark.parametrize(
    ("content", "names", "says"),
    [
        ("id,price\n1,2\n", "prise", "no column is called 'prise'; choose among 'id', 'price'"),
        ('{"id":1}', "price", "no column is called 'price'"),
        ("1,Hat\n", "price", "give the file a header"),
        ("id,price\n1,2\n", "price,price", "given twice"),
        ("id,category\n1,2\n", "category", "the item's own field"),
        ("id;price\n1;1,234\n", "price", "line 2: price '1,234' could have a decimal comma"),
        ('{"id":1,"size":{"a":1}}', "size", "line 1: 'size' must be a number, text"),
        ('{"id":1,"size":NaN}', "size", "line 1: 'size' is no number"),
        ("id,attributes\n1,red\n", None, "--columns attributes=-"),
        (f"id,description\n1,{'x' * 10_001}\n", None, "--columns description=-"),
        ("id,release_date\n1,soon\n", None, "--columns published_at=-"),
        ("user,item,rating,created_at\n1,2,3,2020-01-01\n", None, "without --items"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_mistake_is_named(content, names, says):
    assert says in refusal(catalogue, content, attributes=names)


def test_a_description_and_a_date_are_found_by_name_and_can_be_left_out():
    content = "id,overview,release_date\n1,Oz,25/08/1939\n2,,01/02/2090\n3,x,\n"
    assert [(row.description, row.published_at) for row in catalogue(content).rows] == [
        ("Oz", at(1939, 8, 25)),
        ("", at(2090, 2, 1)),
        ("x", NO_TIME),
    ]
    first = catalogue(content, columns="description=-,published_at=-").rows[0]
    assert (first.description, first.published_at) == (None, None)
    years = catalogue("id,year\n1,1939\n", columns="published_at=year")
    assert years.rows[0].published_at == at(1939, 1, 1)


def test_a_point_that_may_stand_between_thousands_stops_the_import_until_the_type_is_given():
    content = "id;title;stock\n1;Cap;1.200\n2;Mug;3\n"
    assert refusal(catalogue, content, attributes="stock").startswith("line 2: stock '1.200' could")
    assert catalogue(content, attributes="stock:number").rows[0].attributes == {"stock": 1.2}
