import gzip
import json
from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.domain.scale import Scale
from tests.files.reading import at, catalogue, parquet, ratings, refusal, workbook, zipped

PLAIN = "user_id,item_id,rating,timestamp\nJosé,007,4.5,1700000000\n42,7,3,1700000001\n"
BODY = PLAIN.partition("\n")[2]
ROWS = [("José", "007", 4.5, 1_700_000_000_000_000), ("42", "7", 3, 1_700_000_001_000_000)]
OBJECTS = [
    {"user_id": "José", "item_id": "007", "rating": 4.5, "timestamp": 1700000000},
    {"timestamp": "2023-11-14T22:13:21Z", "rating": "3", "item_id": 7.0, "user_id": 42},
]
LINES = "".join(json.dumps(one, ensure_ascii=False) + "\n" for one in OBJECTS)
SHEET = [
    ["User ID", "Item ID", "Rating", "Date"],
    ["José", "007", 4.5, datetime(2023, 11, 14, 22, 13, 20)],
    [42, 7, 3, 1700000001],
]
WAYS = {
    "commas": PLAIN,
    "semicolons and decimal commas": PLAIN.replace(",", ";").replace(".", ","),
    "no header, semicolons and decimal commas": BODY.replace(",", ";").replace(".", ","),
    **{f"separated by {one!r}": PLAIN.replace(",", one) for one in ("\t", "::", "|", " ", "   ")},
    **{f"no header and {one!r}": BODY.replace(",", one) for one in (",", "\t", "::", "|", " ")},
    "spaces after commas": PLAIN.replace(",", ", "),
    "all in quotes": '"' + PLAIN.replace(",", '","').replace("\n", '"\n"')[:-1],
    "spaces around quotes": '"' + PLAIN.replace(",", '" , "').replace("\n", '" \n"')[:-1],
    "Windows line ends": PLAIN.replace("\n", "\r\n"),
    "old Mac line ends": PLAIN.replace("\n", "\r"),
    "mixed line ends": PLAIN.replace("\n", "\r\n", 1),
    "no last line end": PLAIN.rstrip(),
    "empty rows": "\n\n" + PLAIN.replace("\n", "\n,,,\n  \n\n"),
    "a separator after each row": PLAIN.replace("\n", ",\n"),
    "a title": "Ratings, by user; May\nExported,2024-05-01\n\n" + PLAIN,
    "a title and no header": "All ratings\n" + BODY,
    "a header in a comment": "# " + PLAIN.replace(",", " "),
    "Excel's hint": "sep=;\n" + PLAIN.replace(",", ";"),
    "a code fence": f"```csv\n{PLAIN}```\n",
    "two files joined": PLAIN.replace("\n42", "\nuser_id,item_id,rating,timestamp\n42"),
    **{name: PLAIN.encode(name) for name in ("utf-8-sig", "utf-16", "cp1252")},
    "big-endian UTF-16": ("\ufeff" + PLAIN).encode("utf-16-be"),
    "gzip": gzip.compress(PLAIN.encode()),
    "JSON Lines": LINES,
    "JSON Lines from PowerShell": LINES.replace("\n", "\r\n").encode("utf-16"),
    "JSON objects, indented": "\n".join(json.dumps(one, indent=2) for one in OBJECTS),
    "a JSON array": json.dumps(OBJECTS),
    "a JSON array, indented, in gzip": gzip.compress(json.dumps(OBJECTS, indent=2).encode()),
    "a JSON array in a code fence": f"```json\n{json.dumps(OBJECTS, indent=2)}\n```\n",
    "a JSON array that ends in a comma": json.dumps(OBJECTS)[:-1] + ",\n]",
    "a JSON array with NaN": json.dumps([one | {"note": float("nan")} for one in OBJECTS]),
    "a zip from a Mac": zipped({"may/": "", "may/x.csv": PLAIN, "__MACOSX/may/._x.csv": "\0"}),
    "a zip of several": zipped({"ml/links.csv": "a,b", "ml/ratings.csv": PLAIN, "README": "Hi"}),
    "a workbook in a zip": zipped({"may.xlsx": workbook(ratings=SHEET)}),
    "Parquet": parquet(
        [
            OBJECTS[0],
            OBJECTS[0] | {"user_id": "42", "item_id": "7", "rating": 3, "timestamp": 1700000001},
        ]
    ),
    "pandas' numbers for a header": "0,1,2,3\n" + BODY,
    "pandas' index too": ",0,1,2,3\n0," + BODY.replace("\n42", "\n1,42"),
    "R's names for a header": "V1,V2,V3,V4\n" + BODY,
    "types in the header": "user_id:token,item_id:token,rating:float,timestamp:float\n" + BODY,
    "a workbook": workbook(ratings=SHEET),
    "a workbook with notes first": workbook(notes=[["Read me"], ["a", "b", 3]], ratings=SHEET),
    "a table away from the corner": workbook(s=[[], ["May"], *([None, *row] for row in SHEET)]),
}


@pytest.mark.parametrize("way", WAYS)
def test_every_way_of_saving_gives_the_same_ratings(way):
    assert ratings(WAYS[way]).rows == ROWS


def test_the_report_says_how_a_headerless_file_was_read():
    assert ratings(BODY.replace(",", "\t").encode("cp1252")).report.reading == (
        "Read as Windows-1252 text separated by tabs, with words such as 'José'; no header, data "
        "from line 1; user from column 1, item from column 2, rating from column 3, timestamp "
        "from column 4; times in Unix seconds."
    )


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_encoding_may_first_show_far_down_the_file(encoding):
    content = "user,item,rating\n" + "u,i,1\n" * 60_000 + "Zoë,€,2\n"
    assert ratings(content.encode(encoding)).rows[-1] == ("Zoë", "€", 2, None)


def test_a_line_in_another_encoding_is_a_bad_row():
    content = "Zoë,a,1\n".encode() * 9 + "José,a,2\n".encode("cp1252")
    assert refusal(ratings, content).startswith("line 10: user 'Jos\ufffd' is not in the encoding")


@pytest.mark.parametrize("form", ["{},{},3\n", '{{"user":"{}","item":"{}","rating":3}}\n'])
def test_ids_stay_text(form):
    ids = ["007", "7", "7.0", "1e3", "NULL", "true", "2024-01-02", "9" * 30]
    assert ratings("".join(form.format("u", id_) for id_ in ids)).item_ids == ids


def test_a_long_json_number_keeps_every_digit():
    assert ratings(f'{{"user":{2**70 + 1},"item":1,"rating":3}}').user_ids == [str(2**70 + 1)]


def test_a_column_of_ids_that_a_data_frame_made_floats_is_read_as_whole_numbers():
    read = ratings("user,item,rating\n1.0,5,3\n12.0,5,4\n")
    assert read.user_ids == ["1", "12"]
    assert "user ids such as 1.0 without the .0" in read.report.reading


def test_zero_and_negative_ratings_are_ratings():
    rows = ratings("a,x,0\na,y,−7.8249\na,z,1E+01\n", Scale.between(-10, 10)).rows
    assert [row[2] for row in rows] == [0, -7.825, 10]


def test_a_json_key_may_first_appear_late_or_change_its_case():
    lines = [{"user": n, "item": 1, "rating": 3} for n in range(2_000)]
    lines.append({"User": "last", "item": 1, "rating": 3, "date": "2024-01-02"})
    assert ratings("\n".join(map(json.dumps, lines))).rows[-1] == ("last", "1", 3, at(2024, 1, 2))


def test_a_json_array_on_one_line_may_be_longer_than_any_row():
    objects = [{"user": n, "item": 1, "rating": 3, "text": "é]}," * 200} for n in range(2_000)]
    assert ratings(json.dumps(objects)).user_ids == [str(n) for n in range(2_000)]


def test_two_sheets_of_ratings_are_not_chosen_between():
    assert "sheet 'may' and sheet 'june'" in refusal(ratings, workbook(may=SHEET, june=SHEET))


@pytest.mark.parametrize(
    ("encoding", "titles"),
    [
        ("cp1252", ["café"]),
        ("cp1252", ["Núñez", "£5"]),
        ("cp1252", ["Crème brûlée", "Größe"]),
        *((name, ["Шапка шерстяная", "Зимняя дорога"]) for name in ("cp1251", "koi8_r")),
        *((name, ["ウールの帽子", "冬の道を歩く"]) for name in ("shift_jis", "euc_jp")),
        ("gbk", ["安静的海边", "冬天的道路"]),
        ("big5", ["安靜的海邊", "冬天的道路"]),
        ("euc_kr", ["조용한 바다", "겨울의 길"]),
    ],
)
def test_encodings_are_told_apart_and_a_sample_is_shown(encoding, titles):
    lines = "".join(f"{n};{title}\n" for n, title in enumerate(titles))
    read = catalogue(f"id;title\n{lines}".encode(encoding))
    assert [item.title for item in read.rows] == titles
    assert f"such as {titles[0]!r}" in read.report.reading


def test_a_stray_byte_in_utf_8_spoils_its_own_row_alone():
    content = "id,title\n1,Léon\n2,Amélie\n".encode() + b"3,caf\xe9\n"
    assert "line 4" in refusal(catalogue, content)
    assert [item.title for item in catalogue(content, skip_bad_rows=True).rows] == [
        "Léon",
        "Amélie",
    ]


@settings(max_examples=150, deadline=None)
@given(st.text(st.characters(min_codepoint=0xA0, exclude_categories=["Cs"]), min_size=1))
def test_valid_utf_8_is_never_taken_for_another(title):
    line = json.dumps({"id": 1, "title": title}, ensure_ascii=False)
    assert catalogue(line).rows[0].title == title


def test_utf_8_that_starts_like_a_picture_is_text():
    assert ratings("user,item,rating\nGIF89a é,1,4\n".encode()).user_ids == ["GIF89a é"]


@pytest.mark.parametrize("encoding", ["windows-1250", "utf-16-le", "UTF-32"])
def test_any_other_encoding_can_be_named(encoding):
    read = ratings("Łukasz,1,4\n".encode(encoding), encoding=encoding)
    assert read.user_ids == ["Łukasz"]
    assert "such as 'Łukasz'" in read.report.reading


@pytest.mark.parametrize("name", ["klingon", "zip", "\0", "idna"])
def test_a_name_that_is_no_encoding_is_refused(name):
    assert "--encoding" in refusal(ratings, PLAIN, encoding=name)


def test_a_rating_that_looks_like_a_numbered_header_is_kept_where_its_user_has_more():
    assert ratings("0,1,2\n0,2,4\n").report.read == 2


def test_a_zip_of_several_parts_is_not_chosen_among():
    assert "'a.csv', 'b.csv'" in refusal(ratings, zipped({"a.csv": PLAIN, "b.csv": PLAIN}))
