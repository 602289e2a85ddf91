import pytest

from tests.support import experiments
from tests.support.client import ids
from tests.support.serving import serving
from tests.support.shop import USER, open_shop

DRAFT = {
    "parameters": {"k": 4, "filter": "price < 40", "pin": ["i39"], "max_per": ["brand:2"]},
    "variants": {
        "control": {"share": 1},
        "acme": {"share": 1, "parameters": {"filter": 'brand = "Acme"', "algorithm": "popular"}},
    },
}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    with serving(f"sqlite:///{folder}/shop.db", folder) as api:
        yield open_shop(api)


@pytest.mark.parametrize(
    ("route", "viewpoint"),
    [
        (f"/users/{USER}/recommendations?", {}),
        (f"/items/i01/similar?user_id={USER}&", {"similar": "i01"}),
        (f"/items/i01/together?user_id={USER}&", {"together": "i01"}),
    ],
)
def test_a_preview_is_the_list_that_the_placement_then_gives(shop, route, viewpoint):
    previews = {
        name: shop.ok("POST", "/previews", DRAFT, user_id=USER, variant=name, **viewpoint)["items"]
        for name in DRAFT["variants"]
    }
    shop.ok("PUT", "/placements/draft", DRAFT)
    served = shop.ok("GET", f"{route}placement=draft")
    assert ids(served["items"]) == ids(previews[served["variant"]])
    assert ids(previews["control"]) != ids(previews["acme"])


def test_a_preview_for_a_cart_is_the_list_that_the_cart_then_gets(shop):
    draft, cart = {"parameters": DRAFT["parameters"]}, ["i01", "i02"]
    preview = shop.ok("POST", "/previews", draft, user_id=USER, cart=cart)["items"]
    shop.ok("PUT", "/placements/cart", draft)
    body = {"user_id": USER, "cart": cart, "placement": "cart"}
    assert ids(preview) == ids(shop.ok("POST", "/recommendations", body)["items"])
    assert ids(preview) != ids(shop.ok("POST", "/previews", draft, user_id=USER)["items"])
    assert "only one of" in shop.post("/previews?cart=i01&similar=i02", json=draft).text


def test_a_preview_is_refused_as_the_put_is(shop):
    wrong = {"parameters": {"boost": [{"filter": "prise < 5", "factor": 2}]}}
    refusal = shop.post("/previews", json=wrong)
    assert refusal.status_code == 422
    assert refusal.json() == shop.put("/placements/wrong", json=wrong).json()
    assert "no such variant" in shop.post("/previews?variant=other", json=DRAFT).text


def test_previews_count_in_no_traffic_and_no_experiment(shop):
    experiments.start(shop)
    before = shop.ok("GET", "/traffic")
    shop.ok("POST", "/previews", DRAFT, user_id=USER)
    for url in ("/popular", f"/users/{USER}/recommendations?placement=home"):
        assert shop.get(url, headers={"X-Slopeone-Preview": "true"}).json()["list_id"] == ""
    experiments.flush(shop)
    assert shop.ok("GET", "/traffic") == before
    assert experiments.total(shop, "users") == 0
