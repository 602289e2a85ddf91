"""The text kernels beside their plain twins, and the log of edits beside a rebuild."""

import math
import re
from collections import Counter

import numpy as np
import pytest

from app.domain.items import ItemRecord
from app.engine.data.catalogue import Catalogue
from app.engine.hashing import key_set
from app.engine.text import index, tables, terms
from app.engine.text.index import NO_TEXTS, Texts
from app.engine.text.search import likeness, nearest, probe_of
from app.engine.text.terms import TAG, WORD

WORDS = ["oak", "table", "tables", "tablet", "red", "wool", "woollen", "12345", "a1", "chair"]


def record(key, title=None, description="", categories=(), attributes=""):
    return ItemRecord(
        key, str(key), title, categories, False, True, 0, description.encode(), attributes
    )


def random_records(keys, seed):
    random = np.random.default_rng(seed)

    def some(most):
        return " ".join(random.choice(WORDS, random.integers(most)))

    return {key: record(key, some(4), some(30), tuple(set(some(3).split()))) for key in keys}


def built(records):
    catalogue = Catalogue().updated(records)
    return NO_TEXTS.after(records, catalogue).refreshed(catalogue), catalogue


def all_cosines(texts, size):
    keys = np.arange(size, dtype=np.int32)
    return likeness(texts.index, keys, keys)


def plain_terms(item):
    squares, prose = Counter(), re.findall(r"\w+", item.description or "")
    weighed = [(word, 1 + 1 / n) for n, word in enumerate(re.findall(r"\w+", item.title), 1)]
    weighed += [
        (w, min(terms.PROSE_WEIGHT, (terms.PROSE_WORDS / len(prose)) ** 0.5)) for w in prose
    ]
    for word, weight in weighed:
        squares[WORD, word] += weight**2
        if len(word) > terms.STEM and word.isalpha():
            squares[WORD, word[: terms.STEM]] += (weight * terms.STEM_SHARE) ** 2
    squares.update((TAG, name) for name in item.categories)
    return {term: square**0.5 for term, square in squares.items()}


def plain_cosines(records, counted):
    """With the rarities of the terms among `counted`."""
    described = [own for own in map(plain_terms, counted.values()) if own]
    counts = Counter(term for own in described for term in own)
    columns, vectors = {}, np.zeros((2, max(records) + 1, 100))
    for key, item in records.items():
        for term, weight in plain_terms(item).items():
            rarity = math.log((len(described) + 2) / max(counts[term], 1))
            rarity *= tables.LONE_TAG if term[0] == TAG and counts[term] < 2 else 1
            vectors[term[0], key, columns.setdefault(term, len(columns))] = weight * rarity
    vectors /= np.maximum(np.linalg.norm(vectors, axis=2, keepdims=True), 1e-12)
    return np.einsum("kit,kjt->ikj", vectors, vectors)


def test_cosines_are_those_of_tf_idf():
    records = random_records(range(40), 0)
    found = all_cosines(built(records)[0], 40)
    np.testing.assert_allclose(found, plain_cosines(records, records), atol=0.01)


def test_every_version_keeps_its_own_text_whatever_is_edited_later():
    first = random_records(range(30), 0)
    versions, random = [(built(first)[0], first)], np.random.default_rng(0)
    for seed in range(1, 40):
        texts, records = versions[-1 if seed % 5 else random.integers(len(versions))]
        edits = random_records(random.integers(40, size=2).tolist(), seed)
        after = texts.after(edits, Catalogue().updated(records | edits))
        versions.append((after, records | edits))
    for texts, records in versions:
        expected = plain_cosines(records, first)
        np.testing.assert_allclose(all_cosines(texts, len(expected)), expected, atol=0.01)
        subject, whole = np.array([3], np.int32), np.ones(1, np.float32)
        probe = probe_of(texts.index, subject)
        found = nearest(texts.index, probe, whole, key_set(subject), 100, 10_000)
        assert set(np.flatnonzero(expected[3].any(axis=0))) - {3} <= set(found)


def test_tables_from_a_snapshot_catch_up_with_the_catalogue():
    texts, catalogue = built(random_records(range(30), 0))
    edits = random_records([2, 33], 1) | {5: ItemRecord(5, None)}
    loaded = Texts.of(texts.tables, catalogue.updated(edits))
    assert loaded.edits == 3
    np.testing.assert_equal(
        all_cosines(loaded, 34), all_cosines(texts.after(edits, catalogue.updated(edits)), 34)
    )
    assert not all_cosines(loaded, 34)[5].any()


def test_tables_are_built_again_only_when_a_share_of_the_text_has_changed():
    texts, catalogue = built({key: record(key, f"w{key}") for key in range(200)})
    few, many = ({key: record(key, "other") for key in range(count)} for count in (4, 5))
    for edits, left in ((few, 4), (many, 0)):
        later = catalogue.updated(edits)
        assert texts.after(edits, later).refreshed(later).edits == left


def test_what_a_large_import_leaves_out_comes_with_the_next_refresh(monkeypatch):
    monkeypatch.setattr(index, "MOST_EDITS", 3)
    records = {key: record(key, "oak") for key in range(5)}
    catalogue = Catalogue().updated(records)
    texts = NO_TEXTS.after(records, catalogue)
    assert not all_cosines(texts, 5).any()
    assert all_cosines(texts.refreshed(catalogue), 5)[:, WORD].all()


def test_a_common_term_keeps_the_items_in_which_it_weighs_most():
    records = {key: record(key, f"oak w{key} x{key}") for key in range(2 * tables.MOST_POSTINGS)}
    texts, _ = built(records | {0: record(0, "oak"), 1: record(1, "oak"), 2: record(2, "ash")})
    subject, whole = np.array([1], np.int32), np.ones(1, np.float32)
    assert nearest(texts.index, probe_of(texts.index, subject), whole, key_set(subject), 1, 8) == [
        0
    ]


@pytest.mark.parametrize(
    ("title", "kin", "stranger"),
    [
        ("Crème BRÛLÉE", "creme brulee set", "cream jug"),
        ("Шерстяной шарф", "шерстяная шапка", "стальная кастрюля"),
        ("不锈钢炒锅", "家用不锈钢汤锅", "羊毛围巾"),
        ("ウールのマフラー", "カシミヤマフラー", "鍋セット"),
        ("กระทะสแตนเลส", "หม้อสแตนเลส", "ผ้าพันคอ"),
        ("ऊनी टोपी", "ऊनी मफलर", "स्टील पैन"),
        ("وشاح صوف", "قبعة صوف", "مقلاة فولاذ"),
        ("🎄", "🎄 lights", "🎃"),
    ],
)
def test_any_language_finds_its_kin(title, kin, stranger):
    texts, _ = built({key: record(key, text) for key, text in enumerate((title, kin, stranger))})
    _, near, far = all_cosines(texts, 3)[0, WORD]
    assert near > far + 0.02


def test_text_attributes_count_and_markup_links_and_numbers_do_not():
    page = '<p class="x">{}</p>&nbsp;https://example.com/a'
    texts, _ = built(
        {
            0: record(0, None, page.format("oak"), (), '{"brand":"Acme","price":5}'),
            1: record(1, None, page.format("ash"), (), '{"brand":"Bolt","price":5}'),
            2: record(2, None, "", (), '{"brand":["ACME"]}'),
        }
    )
    found = all_cosines(texts, 3)[0]
    assert not found[:, 1].any()
    assert found[:, 2].all()
