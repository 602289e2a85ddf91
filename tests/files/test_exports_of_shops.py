"""Files with the headers of real shops, trackers and review apps. The rows are invented."""

import pytest

from tests.files.reading import at, catalogue, events, parquet, ratings, refusal

NOON = at(2024, 3, 15, 12)
SHOPIFY = (
    "Handle,Title,Body (HTML),Vendor,Type,Tags,Option1 Value,Variant SKU,Variant Price,Image Src\n"
    'hat,Wool hat,<p>Warm &amp; soft</p>,Acme,Hats,"winter, hats",Small,H-S,20,a.jpg\n'
    "hat,,,,,,Large,H-L,22,\n"
    "hat,,,,,,,,,b.jpg\n"
    "mug,Tin mug,,Bolt,,kitchen,Default Title,M-1,9,\n"
)


def test_shopifys_products_are_items_by_handle():
    hat, mug = catalogue(SHOPIFY, attributes="brand=Vendor").rows
    assert (hat.item_id, hat.title, hat.categories) == ("hat", "Wool hat", ("winter", "hats"))
    assert (hat.description, hat.attributes) == ("Warm & soft", {"brand": "Acme"})
    assert mug.title == "Tin mug"


def test_by_sku_each_variant_takes_its_products_fields_and_keeps_its_own():
    rows = catalogue(SHOPIFY, columns="item=Variant SKU", attributes="price=Variant Price").rows
    assert [(row.item_id, row.title, row.attributes["price"]) for row in rows] == [
        ("H-S", "Wool hat", 20),
        ("H-L", "Wool hat", 22),
        ("M-1", "Tin mug", 9),
    ]


def test_woocommerces_products_keep_a_comma_in_a_category():
    (item,) = catalogue(
        "ID,Type,SKU,Name,Published,Short description,Description,Categories,Tags,Parent\n"
        '12,simple,M-1,Tin mug,1,Tin,Of tin,"Home > Cups\\, mugs, Sale",x,\n'
    ).rows
    assert (item.item_id, item.title, item.description) == ("12", "Tin mug", "Of tin")
    assert item.categories == ("Home > Cups, mugs", "Sale")


@pytest.mark.parametrize(
    "header",
    [
        "Order Number,Order Date,Customer User ID,Email (Billing),Item #,SKU,Quantity (- Refund)",
        "order_id,order_date,customer_id,billing_email,item_id,item_product_id,item_quantity",
    ],
)
def test_woocommerces_guests_are_not_all_customer_0(header):
    lines = ("1,{},7,a@x.test,1,A,1", "2,{},0,b@x.test,1,A,1", "3,{},0,,1,A,-1")
    content = "\n".join([header, *(line.format("2024-03-15 12:00") for line in lines)])
    assert events(content, event_type="purchase").rows == [
        ("7", "A", "purchase", NOON, "1"),
        ("b@x.test", "A", "purchase", NOON, "2"),
        (None, "A", "return", NOON, "3"),
    ]


@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_ga4s_flat_table_gives_the_events_that_have_an_item(form):
    names = "event_date,event_timestamp,event_name,user_id,user_pseudo_id,item_id,transaction_id"
    rows = [
        ("20240315", NOON, "session_start", None, "11.5", None, None),
        ("20240315", NOON, "scroll", None, "11.5", "(not set)", None),
        ("20240315", NOON + 1, "view_item", None, "11.5", "A", "(not set)"),
        ("20240315", NOON + 2, "purchase", "u", "11.5", "A", "T1"),
    ]
    text = "\n".join([names, *(",".join(str(cell or "") for cell in row) for row in rows)])
    objects = [dict(zip(names.split(","), row, strict=True)) for row in rows]
    read = events(text if form == "csv" else parquet(objects))
    assert read.rows == [
        ("11.5", "A", "view_item", NOON + 1, None),
        ("u", "A", "purchase", NOON + 2, "T1"),
    ]
    assert "rows with no item (2)" in read.report.reading


@pytest.mark.parametrize(
    "header",
    [
        "title,rating,review_date,reviewer_name,reviewer_email,product_id",
        "title,rating,created_at,author,email,product_handle",
        "Review Title,Review Score,Review Creation Date,Reviewer Display Name,Reviewer Email,"
        "Product ID",
        "Review Title,Star Rating,Date,Name,Email Address,SKU",
        "comment_content,rating,comment_date,comment_author,comment_author_email,comment_post_ID",
    ],
)
def test_a_review_apps_export_is_ratings_by_address_and_never_a_catalogue(header):
    content = f"{header}\nNice,5,2024-03-15 12:00:00 UTC,Anonymous,a@x.test,hat\n"
    assert ratings(content).rows == [("a@x.test", "hat", 5, NOON)]
    assert "columns of ratings" in refusal(catalogue, content)


def test_with_names_alone_the_anonymous_are_not_one_user():
    content = "reviewer_name,product_id,rating\nAda,hat,5\nAnonymous,hat,1\n"
    assert refusal(ratings, content).startswith("line 3: user 'Anonymous'")
    assert ratings(content, columns="user=reviewer_name").user_ids == ["Ada", "Anonymous"]


def test_shopifys_sku_of_digits_loses_its_apostrophe_and_a_description_its_styles():
    content = SHOPIFY.replace("H-S", "'0012").replace("<p>", "<style>p{color:red}</style><p>")
    small = catalogue(content, columns="item=Variant SKU").rows[0]
    assert (small.item_id, small.description) == ("0012", "Warm & soft")


def test_shopifys_orders_call_a_sku_of_digits_as_its_products_do():
    content = "Name,Email,Lineitem quantity,Lineitem sku\n#1,7,1,'0012\n#1,7,1,'Til\n"
    assert sorted(events(content, event_type="purchase").item_ids) == ["'Til", "0012"]
    assert events("user,item,type\n7,'0012,view\n").item_ids == ["'0012"]


def test_woocommerces_stock_below_zero_is_a_number():
    rows = catalogue("ID,Name,Stock\n1,Cap,'-2\n2,Mug,5\n3,Hat,0\n", attributes="stock").rows
    assert [row.attributes["stock"] for row in rows] == [-2, 5, 0]


def test_a_refund_in_woocommerces_table_of_order_lines_is_a_return():
    content = "order_id,product_id,customer_id,product_qty\n7,44,3,1\n8,44,3,-1\n"
    assert [row[2] for row in events(content, event_type="purchase").rows] == ["purchase", "return"]
