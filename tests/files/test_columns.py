import pytest

from tests.files.reading import ratings, refusal

ROW = ("u", "i", 4, 1_700_000_000_000_000)


@pytest.mark.parametrize(
    "content",
    [
        "userId,movieId,rating,timestamp\nu,i,4,1700000000",
        "User-ID,ISBN,Book-Rating,Date\nu,i,4,1700000000",
        "STARS,created_at,product_id,customer_id\n4,1700000000,i,u",
        "id,Customer,Product Name,SKU,Score,Rated On\n9,u,Hat,i,4,1700000000",
        ",user,user_id,item,item_id,score,rating,date,timestamp\n0,a,u,b,i,1,4,5,1700000000",
        "reviewerID,asin,overall,unixReviewTime\nu,i,4,1700000000",
    ],
)
def test_usual_names_are_known_in_any_case_and_order(content):
    assert ratings(content).rows == [ROW]


def test_the_report_names_the_columns_that_were_ignored():
    reading = ratings("user,item,rating,whenever\nu,i,4,1700000000").report.reading
    assert reading.endswith("ignoring 'whenever'; no times.")


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        ("i,x,u,1700000000,4", "item,-,user,timestamp,rating"),
        ("i,x,u,1700000000,4,more", "item_id,,user_id,time,rating"),
        ("a,b,c,d\nu,i,4,1700000000", "user,item,rating,timestamp"),
        ("item,user,rating,time\nu,i,4,1700000000", "user,item,rating,timestamp"),
        ("thing,buyer,stars,date\ni,u,4,1700000000", "user=Buyer,item=thing"),
        ('"Name, full",item,stars,date\nu,i,4,1700000000', '"user=Name, full",item=item'),
        ("Shop\nwas;wer;wann;wie\ni;u;1700000000;4", "user=wer,item=was,rating=wie,time=wann"),
        ('{"by":"u","user":"x","item":"i","rating":4,"time":1700000000}', "user=by"),
        ('{"a":"i","b":"u","c":4,"d":1700000000}', "item,user,rating,timestamp"),
    ],
)
def test_columns_can_be_given_by_position_or_by_name(content, columns):
    assert ratings(content, columns=columns).rows == [ROW]


@pytest.mark.parametrize(
    ("content", "says"),
    [
        ("id1,id2,rating\n1,2,4", "no column for the user among 'id1', 'id2', 'rating'"),
        ("a;b;c\n1;2;4", "no column for the user among 'a', 'b', 'c'"),
        ("user_id,customer_id,item,rating\n1,2,3,4", "'user_id', 'customer_id' could be the user"),
        ("user,item,stars,score\n1,2,3,4", "'stars', 'score' could be the rating"),
        ("1,2,4,5\n1,3,3\n", "'4,5' could be a rating with a decimal comma"),
        ("1 2 4 2024-01-02 10:00:00\n", "spaces cut it into 5 cells"),
        ('{"who":1,"item":2,"rating":4}', "no column for the user among 'who'"),
    ],
)
def test_doubtful_columns_stop_the_import_and_name_the_flag(content, says):
    message = refusal(ratings, content)
    assert message.startswith("line 1: ")
    assert says in message
    assert "--columns" in message


@pytest.mark.parametrize(
    ("columns", "says"),
    [
        ("user,item", "rating must be among them"),
        ("user,user,rating", "user is given twice"),
        ("user,itme,rating", "'itme' is none of user, item, rating, timestamp"),
        ("user,item,-,rating", "names 4 columns, but line 1 has 3"),
        ("user=a,item,rating", "either by position"),
        ("user=buyer", "no column called 'buyer'"),
    ],
)
def test_a_mistake_in_the_flag_is_named(columns, says):
    assert says in refusal(ratings, "user,item,rating\nu,i,4", columns=columns)


def test_a_first_row_that_looks_like_names_is_still_a_rating():
    assert ratings("user,item,4\nu,i,3\n").user_ids == ["user", "u"]


@pytest.mark.parametrize("first", ["u,i,n/a", "u,i,", "1,2,good", "u,i", "17"])
def test_a_bad_first_row_is_not_passed_over_as_a_header(first):
    assert refusal(ratings, f"{first}\nu,j,3\nu,k,3\n").startswith("line 1: ")


def test_a_catalogue_given_as_ratings_points_to_its_flag():
    assert "--items" in refusal(ratings, "movieId,title,genres\n1,Heat,Crime\n")
