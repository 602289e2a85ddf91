import gzip
import io
import json
import random
import sys
import tempfile
from contextlib import suppress

import openpyxl
import pytest

from app.domain.errors import InvalidInput, TooLarge
from app.domain.scale import DEFAULT_SCALE
from app.files import ReadOptions, read_ratings
from tests.files.reading import catalogue, parquet, ratings, refusal, workbook, zipped

HEADER = "user,item,rating\n"
OBJECT = '{"user":"u","item":"i","rating":3}'


@pytest.mark.parametrize(
    ("row", "says"),
    [
        ("u,i,6", "rating '6' is off the scale 0.5 to 5; correct it, or set the scale of all"),
        ("u,i,NaN", "rating 'NaN' is not a number"),
        ("u,i,1_0", "rating '1_0' is not a number"),
        ("u,i,", "the rating is missing"),
        ("Total,,4", "the item is missing"),
        ("u,a\tb,4", "item 'a\\tb' is not an id"),
        (f"u,{'x' * 256},4", "1 to 255 characters"),
        ("u,9.78014E+12,4", "a spreadsheet has rounded"),
        ("u,#N/A,4", "a spreadsheet's error"),
        ("u,i,4,5", "4 cells where 3 are expected"),
        ('u,"i,4', "does not close its cell"),
        ("(2 rows)", "one cell where 3 are expected"),
    ],
)
def test_a_bad_row_stops_the_import_or_is_skipped_alone(row, says):
    content = f"{HEADER}a,x,1\n{row}\nb,y,2\n"
    message = refusal(ratings, content)
    assert message.startswith("line 3: ")
    assert says in message
    assert "--skip-bad-rows" in message
    read = ratings(content, skip_bad_rows=True)
    assert (read.user_ids, read.item_ids) == (["a", "b"], ["x", "y"])
    assert (read.report.read, read.report.skipped, read.report.bad_rows[0].line) == (3, 1, 3)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_lines_are_counted_through_titles_gaps_and_cells_of_several_lines(end):
    draw = random.Random(1)
    lines, bad, good = ["Title", "", "user,item,rating,review"], [], 0
    shapes = ["u,i,3,", "", 'u,i,3,"a\n\nb, ""c"""', "u,i,9,", 'u,i,3,"open']
    for weights in ([1, 0, 0, 0, 0], [50, 5, 200, 1, 0], [50, 0, 0, 1, 1], [500, 0, 0, 1, 0]):
        for shape in draw.choices(shapes, weights, k=3_000):
            bad += [len(lines) + 1] * (shape in shapes[3:])
            good += shape in (shapes[0], shapes[2])
            lines += shape.split("\n")
    report = ratings(end.join(lines), skip_bad_rows=True).report
    assert [row.line for row in report.bad_rows] == bad[:100]
    assert (report.read, report.skipped) == (good + len(bad), len(bad))


def test_the_first_bad_row_is_the_one_named():
    assert refusal(ratings, f"{HEADER}u,i,9\nu,i,4,5\n").startswith("line 2: ")


def test_only_the_first_hundred_bad_rows_are_listed():
    report = ratings(HEADER + "u,i,9\nu,i,3\n" * 250, skip_bad_rows=True).report
    assert (report.skipped, len(report.bad_rows)) == (250, 100)


@pytest.mark.parametrize(
    "line",
    [
        '{"user":"u","item":"i","rating":',
        '{"user":"u","item":"i","rating":true}',
        '{"user":"u","item":"i","rating":NaN}',
        '{"user":{"id":1},"item":"i","rating":3}',
        '{"user":"\\ud800","item":"i","rating":3}',
        "{}",
        "[1,2,3]",
        pytest.param("[" * 5_000, id="deep"),
    ],
)
def test_a_bad_json_line_is_skipped_alone(line):
    lines = [OBJECT] * 1_500 + ["", line] + [OBJECT] * 1_500 + [line]
    report = ratings("\n".join(lines), skip_bad_rows=True).report
    assert ([row.line for row in report.bad_rows], report.read) == ([1_502, 3_003], 3_002)


def test_a_bad_object_in_an_array_is_named_by_its_first_line():
    objects = [json.loads(OBJECT)] * 1_000 + [{"user": "u", "item": "i", "rating": 9}]
    assert refusal(ratings, json.dumps(objects, indent=1)).startswith("line 5002: rating '9'")


@pytest.mark.parametrize("end", ["", ",", ',{"user', ",\n{'user':1}]"])
def test_a_broken_array_is_refused_even_when_skipping(end):
    assert "JSON" in refusal(ratings, f"[{OBJECT}{end}", skip_bad_rows=True)


def test_a_bad_row_of_a_sheet_has_the_sheets_row_number():
    rows = [[], [], [None, "user", "item", "rating"], [], [None, "u", "i", "#DIV/0!"]]
    assert refusal(ratings, workbook(s=rows)).startswith("line 5: rating '#DIV/0!'")


def test_a_long_number_that_a_sheet_could_not_keep_is_no_id():
    assert "rounded" in refusal(ratings, workbook(s=[["u", 1234567890123456789, 3]]))


@pytest.mark.parametrize(
    ("content", "says"),
    [
        (b"", "the file is empty"),
        (gzip.compress(HEADER.encode() * 99)[:-12], "damaged or cut short"),
        (workbook(s=[["u", "i", 3]])[:-300], "locked, damaged or cut short"),
        (zipped({"README": HEADER}), "holds no data"),
        (zipped({"ratings.csv.gz": gzip.compress(HEADER.encode())}), "packed again"),
        (b"PAR1\x15\x04", "damaged or locked Parquet file"),
        (b"%PDF-1.7", "is not text"),
        (HEADER.encode("utf-16-le"), "is not text"),
        (HEADER.encode("utf-16")[:-1], "is not text"),
        (f"Export of May\n{OBJECT}\n".encode(), "nearly JSON"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_no_table_says_what_it_is(content, says):
    assert says in refusal(ratings, content)


def test_a_small_file_that_unpacks_to_a_huge_one_is_refused():
    filler = b"u,i,3\n" * 2**20
    assert "unpacks" in refusal(ratings, gzip.compress(filler) * 2_000, TooLarge)
    for name in ("xl/sharedStrings.xml", "ratings.csv"):
        assert "unpacks" in refusal(ratings, zipped({name: filler * 6}), TooLarge)
    assert "unpacks" in refusal(ratings, parquet([{"user": "u" * 10_000}] * 4_000), TooLarge)


def test_an_array_that_nests_without_end_is_refused():
    assert "too deep" in refusal(ratings, f'[{OBJECT},{{"user":' + "[" * 500_000)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux caps the reader's memory")
def test_a_sheet_with_a_cell_in_each_far_corner_is_refused():
    book, out = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"] = book.active["ZZ100000"] = 1
    book.save(out)
    assert "stray cells" in refusal(ratings, out.getvalue(), TooLarge)


@pytest.mark.parametrize(
    ("start", "line"),
    [("", 1), (HEADER, 2), ("u,i,3\n" * 9_000, 9_001), (OBJECT + '\n{"user":"', 2)],
    ids=["first", "second", "late", "json"],
)
def test_an_endless_line_is_refused(start, line):
    message = refusal(ratings, start + "x" * 2**22, TooLarge, skip_bad_rows=True)
    assert message.startswith(f"line {line}: ")


def test_mangled_files_are_read_or_refused_but_never_crash():
    draw = random.Random(2)
    seeds = [
        b'user,item,rating,date\nu,"i,j",4,13/02/2024\nv,j,3,1700000000\n',
        b"1::Heat::Crime|Drama\n2::Up::[]\n",
        b'item\ttitle\tgenres\thidden\n1\t"a\nb"\t{x,y}\tno\n',
        b'[{"user":1,"item":2,"rating":3,"tags":["a"],"time":"2024-01-02"}]',
        OBJECT.encode() + b"\n" + OBJECT.encode(),
        "1 2 3\n4 5 1\n".encode("utf-16"),
        zipped({"a.csv": "1,2,3\n"}),
    ]
    accepted = 0
    for _ in range(600):
        content = bytearray(draw.choice(seeds))
        for _ in range(draw.randrange(1, 5)):
            place = draw.randrange(len(content) + 1)
            junk = draw.choices(b"\0\n\r\t \",;:|[]{}'\\#-.e09\xc3\xff", k=draw.randrange(3))
            content[place : place + draw.choice([0, 1, 9])] = junk
        with suppress(InvalidInput):
            draw.choice([ratings, catalogue])(content, skip_bad_rows=draw.random() < 0.7)
            accepted += 1
    assert 50 < accepted < 550


@pytest.mark.parametrize("rating", ["3", "bad"])
def test_nothing_is_left_in_the_temporary_folder(rating, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    (path := tmp_path / "upload").write_bytes(gzip.compress(f"{HEADER}u,i,{rating}".encode()))
    with suppress(InvalidInput), read_ratings(path, DEFAULT_SCALE, ReadOptions(), lambda _: None):
        assert list(scratch.iterdir())
    assert not list(scratch.iterdir())


def test_a_file_that_lost_its_line_ends_is_refused():
    assert "--data-binary" in refusal(ratings, "user,item,rating,timestamp1,1,4.0,9641,3,4.0,965")


def test_a_dumps_missing_value_is_no_id():
    assert "line 2: the user is missing" in refusal(ratings, "a\tx\t4\n\\N\tx\t5\n")
