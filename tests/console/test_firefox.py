"""One pass through every view in a stock Firefox, which Playwright cannot drive."""

import shutil

import pytest
from selenium import webdriver
from selenium.common import StaleElementReferenceException
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from tests.console.conftest import PATIENCE_MS
from tests.support.programs import require


class Firefox(webdriver.Firefox):
    def until(self, check):
        passing = [StaleElementReferenceException]
        return WebDriverWait(self, PATIENCE_MS / 1_000, 0.1, passing).until(lambda _: check())

    def find(self, xpath):
        return self.until(lambda: self.find_element(By.XPATH, xpath))

    def press(self, text):
        self.find(f"//*[self::button or self::a][normalize-space() = '{text}']").click()

    def type(self, label, text):
        self.find(f"//label[span = '{label}']/*[2]").send_keys(text)

    def shows(self, xpath, text):
        self.until(lambda: text in self.find(xpath).text)


class Geckodriver(webdriver.FirefoxService):
    def send_remote_shutdown_command(self):
        """It has no such route, and Selenium leaves the refusal open. A signal follows."""


def card(name):
    return f"//section[@aria-label = '{name}']"


@pytest.fixture(scope="package")
def firefox(soak):
    if not soak:
        pytest.skip("it needs Firefox and geckodriver; `make soak` runs it")
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    driver = shutil.which("geckodriver")
    require(program, "Firefox is not installed; get it with `apt-get install firefox-esr`")
    require(driver, "geckodriver is not installed; get it from conda-forge or Homebrew")
    options = webdriver.FirefoxOptions()
    options.binary_location = program
    options.add_argument("--headless")
    # With no name to look up and no proxy, it reaches no other machine.
    options.set_preference("network.dns.disabled", True)
    options.set_preference("network.proxy.type", 0)
    with Firefox(options, Geckodriver(driver)) as browser:
        yield browser


def test_every_view_works_in_firefox(firefox, store, tmp_path):
    def visit(view):
        firefox.get(f"{str(store.base_url).rstrip('/')}/#/{view}")

    visit("overview")
    firefox.shows(card("Events by type"), "purchase")

    visit("import")
    (file := tmp_path / "ratings.csv").write_text("user,item,rating\nfox,den,5\n")
    firefox.find("//input[@type = 'file']").send_keys(str(file))
    firefox.find(f"{card(file.name)}//button[. = 'Import']").click()
    firefox.shows(card(file.name), "Imported 1 row.")

    visit("try")
    firefox.press("Cart")
    firefox.find(f"{card('Goes with your cart')}//li[4]")

    visit("item?id=den")
    firefox.type("Title", "Den")
    firefox.press("Save")
    firefox.shows("//h1", "Den")

    visit("placements?id=fox")
    firefox.type("Filter", "price = ")
    firefox.shows("//*[@class = 'fault']", "At character")
    firefox.type("Filter", "52")
    firefox.shows(f"{card('Preview')}//li[1]", "i52")
    firefox.press("Set up an experiment")
    firefox.press("Save and start")
    firefox.press("See its results")
    firefox.shows(card("Experiment 1"), "Not decided yet")

    visit("user?id=fox")
    firefox.shows(card("Timeline"), "Den")
    firefox.press("Erase user")
    firefox.press("Erase")
    firefox.shows("//*[@role = 'status']", "The user is erased.")
    assert store.ratings_of("fox") == {}
