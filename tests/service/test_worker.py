import time

from app.engine.fitting import refresh
from app.engine.model import Model
from app.engine.rating.tables import DeviationTable
from app.service import upkeep


def test_following_the_feed_beside_the_writer_reloads_nothing(api, monkeypatch):
    worker, after = api.service.worker, Model.after
    loaded = worker.model.users

    def after_the_follower_has_looked(model, changes):
        worker.follower.wake()
        time.sleep(0.2)
        return after(model, changes)

    monkeypatch.setattr(Model, "after", after_the_follower_has_looked)
    api.rate("a: X4")
    worker.follower.request().result()
    assert worker.model.users is loaded
    assert api.ratings_of("a") == {"X": 4}


def test_a_refresh_asked_for_during_one_of_the_same_ratings_joins_it(sqlite_api, monkeypatch):
    refresher, asked = sqlite_api.service.upkeep.refresher, []

    sqlite_api.refresh()

    def fit_and_ask(*arguments):
        asked.append(refresher.request())
        return refresh(*arguments)

    monkeypatch.setattr(upkeep, "refresh", fit_and_ask)
    refresher.request().result()
    asked[0].result()
    assert len(asked) == 1


def test_a_reader_that_moves_the_table_sets_off_no_rebuild(sqlite_api, monkeypatch):
    api, move_to = sqlite_api, DeviationTable.move_to
    api.rate("a: X4 Y2")
    api.refresh()
    tables, existed = api.service.worker.model.tables, []

    def move_and_look(table, ratings):
        existed.append(tables.exists)
        move_to(table, ratings)

    monkeypatch.setattr(DeviationTable, "move_to", move_and_look)
    api.rate("b: X4")
    assert api.top("b", algorithm="slope_one") == ["Y"]
    assert set(existed) == {True}
