"""The indexes of words and values, each against a slow reference."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgcomplete.data import contents
from kgcomplete.data.contents import END, Field, Texts
from kgcomplete.models.evidence.text.terms import Documents, Terms
from kgcomplete.models.evidence.text.values import START, WHOLE, WITHIN, ValueIndex, way_of
from kgcomplete.models.evidence.text.words import Words


def words_of(text):
    words = Words.of(text + END)
    return [words.spelled(word) for word in range(words.texts[-1])]


def texts_of(*texts, sort="name"):
    """Each is a node of its own."""
    numbers = np.arange(len(texts))
    return Texts.of([Field("N", "name", sort)], numbers.astype(np.uint64), 0 * numbers, texts)


def held(*texts):
    """Who holds which value, by the number of a text that is that value, and in which way."""
    index = ValueIndex.of(texts_of(*texts), np.arange(len(texts)), len(texts))
    values, ways = index.examples[index.values[index.group_of]], way_of(index.channels)
    return set(zip(index.holders, values, ways[index.group_of], strict=True))


@pytest.mark.parametrize(
    "text, words",
    [
        ("WN3 4NL; snake_case", ["wn3", "4nl", "snake", "case"]),
        ("Crème  BRÛLÉE!", ["crème", "brûlée"]),
        ("Straße ﬁn", ["strasse", "fin"]),
        ("Война и мир", ["война", "и", "мир"]),
        ("東京タワーin2020", ["東", "京", "タ", "ワ", "ー", "in2020"]),
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
        ("서울 특별시", ["서울", "특별시"]),
        ("\N{ACUTE ACCENT}a ❤️ b", ["a", "b"]),
        ("", []),
    ],
)
def test_words_in_any_script(text, words):
    assert words_of(text) == words


@given(st.lists(st.text(max_size=12), max_size=6))
def test_texts_are_split_together_as_they_are_alone(texts):
    kept = texts_of(*texts)
    together = Words.of(kept.joined(slice(0, len(texts))))
    assert np.diff(together.texts).tolist() == [len(words_of(kept[at])) for at in range(len(texts))]


def test_values_match_whole_within_and_by_their_start():
    found = held("WN3 4NL", "wn3-4nl", "WN3", "Café", "the CAFE, at last", "E11", "E119", "alone")
    assert found == {
        *((0, 0, WHOLE), (1, 0, WHOLE), (2, 2, WHOLE), (0, 2, WITHIN), (1, 2, WITHIN)),
        *((3, 3, WHOLE), (4, 3, WITHIN), (5, 5, WHOLE), (6, 5, START)),
    }
    assert (1, 0, WITHIN) in held("東京", "私は東京に住む")


@given(st.lists(st.from_regex(r"[a-c]( [a-c]){0,3}", fullmatch=True), min_size=1, max_size=8))
def test_the_index_finds_what_all_pairs_would(texts):
    first = {text: texts.index(text) for text in texts}
    pairs = {
        (node, number, WHOLE if text == value else WITHIN)
        for node, text in enumerate(texts)
        for value, number in first.items()
        if re.search(value, text)
    }
    shared = {each for each in pairs if len({x for x, value, _ in pairs if value == each[1]}) > 1}
    assert held(*texts) == shared


def test_pieces_of_any_size_give_the_same_terms(monkeypatch):
    said = ["red apples", "red apple pie", "green pears", "green pear tart", "unlike any other"]

    def cosines():
        terms = Terms.of([Documents(texts_of(*said), np.arange(5)[::-1])], 6)
        return np.array([[terms.cosine(4 - a, 4 - b) for b in range(5)] for a in range(5)])

    whole = cosines()
    monkeypatch.setattr(contents, "_PIECE", 16)
    assert np.allclose(cosines(), whole)
    assert whole[0, 1] > 0.9 and whole[2, 3] > 0.5
    assert whole[0, 2] == whole[4, 4] == 0
