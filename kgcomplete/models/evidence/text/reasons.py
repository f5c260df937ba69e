"""Reasons from what nodes say. Each quotes only the value or the words that matched."""

from collections.abc import Iterator
from functools import cache
from itertools import islice

import numpy as np

from kgcomplete.data.arrays import Ints
from kgcomplete.data.contents import END
from kgcomplete.models.base import Pattern, Reason
from kgcomplete.models.evidence.csr import edge_ranges
from kgcomplete.models.evidence.text import values
from kgcomplete.models.evidence.text.matching import MatchRules
from kgcomplete.models.evidence.text.tally import Ranked
from kgcomplete.models.evidence.text.words import Words
from kgcomplete.models.evidence.view import GraphView
from kgcomplete.models.evidence.wording import (
    MIN_HITS,
    MIN_SHARE,
    Weighed,
    link_text,
    share_text,
    strength,
)

_QUOTED, _WORDS = 80, 4  # The most characters of a value, and words that two texts share.
_TRIED, _NEIGHBOURS = 3, 10  # Matches to count exactly; similar nodes to count among.
_CONVINCING, _MOST_PAIRS = 0.9, 1_000_000  # Beyond either, one value is not counted by itself.
_COMMON = 0.1  # A word in a larger share of the documents is not worth quoting.
_ALIKE = 0.1  # The least cosine of two texts that is worth a mention.
_HAS = {values.WHOLE: "is", values.WITHIN: "contains", values.START: "starts with"}


class TextReasons:
    def __init__(self, view: GraphView) -> None:
        self.view, self.text, self.vocabulary = view, view.text, view.snapshot.vocabulary
        self._held = cache(MatchRules.counted_in_all)

    def matching(self, rules: MatchRules, node: int, edge_type: int, answer: int) -> list[Weighed]:
        """The strongest match between a node, or a statement's document, and the answer."""
        found = rules.matches(np.array([node]), np.array([edge_type]))
        found = found.take(rules.places(found.other, found.askers, np.array([[answer]]))[:, 0] >= 0)
        found = found.take(np.argsort(-rules.precision[found.rules], kind="stable")[:_TRIED])
        pairs = zip(found.rules.tolist(), np.column_stack([found.own, found.other]), strict=True)
        reasons = (self._match(rules, rule, (node, answer), groups) for rule, groups in pairs)
        return sorted((each for each in reasons if each[0]), key=lambda each: -each[0])[:1]

    def _match(self, rules: MatchRules, rule: int, pair: tuple[int, int], groups: Ints) -> Weighed:
        """It gives the counts of the whole rule, or of this one value if those are stronger."""
        channels, vocab = rules.index.channels[groups], self.vocabulary
        edge_type, precision = int(rules.types[rule]), rules.precision[rule]
        fields, ways = values.field_of(channels).tolist(), values.way_of(channels).tolist()
        whole = int(ways[1] == values.WHOLE)  # That side is named last.
        part, has = 1 - whole, _HAS[ways[1 - whole]]
        keys = [self.text.texts.fields[field].name for field in fields]
        is_entity = pair[0] < vocab.n_entities
        names = [
            vocab.distinct_names[x] if x < vocab.n_entities else "this statement" for x in pair
        ]
        value = self._spelling(pair[whole], fields[whole], rules.index.values[groups[0]])
        sides = [f"{key} of {name}" for key, name in zip(keys, names, strict=True)]
        said = f"The {sides[part]} {has} “{value}”, the {sides[whole]}."
        of_rule = of_value = 0, 0
        if precision >= MIN_SHARE:
            of_rule = self._held(rules, edge_type, *channels.tolist())
        if precision < _CONVINCING and MIN_HITS < rules.index.sizes(groups).prod() <= _MOST_PAIRS:
            of_value = rules.counted(edge_type, groups[:1], groups[1:])
        if strength(*of_value) > strength(*of_rule):
            held = share_text(*of_value, "pairs with that value")
            return strength(*of_value), Reason(f"{said} That held for {held}.")
        when = f"the {keys[part]} of {'AB'[part]} {has} the {keys[whole]} of {'AB'[whole]}"
        pattern = Pattern(when, link_text(vocab, edge_type, 0, 1), *of_rule) if is_entity else None
        text = f"{said} That held for {share_text(*of_rule, 'such pairs')}."
        return strength(*of_rule), Reason(text, (), pattern)

    def _spelling(self, node: int, field: int, value: int) -> str:
        """As the node has it. Of a list, that is the item with the value's letters."""
        texts = self.text.texts
        rows = texts.rows_of(self.text.holder_of(node))
        own = [texts[row] for row in rows if texts.field_of[row] == field]
        usual = texts[int(self.text.values.examples[value])]
        same = (each for each in own if len(own) == 1 or _letters(each) == _letters(usual))
        text = " ".join(next(same, usual).split())
        return text if len(text) <= _QUOTED else f"{text[: _QUOTED - 1]}…"

    def shared_words(self, node: int, other: int) -> str:
        """The words of a node's texts that count most in their cosine with another document."""
        texts, terms = self.text.texts, self.text.terms
        rows = texts.rows_of(self.text.holder_of(node))
        words = Words.of("".join(texts[row] + END for row in rows) + END)
        own = terms.of_words(words)
        weights = terms.weights(node, own) * terms.weights(other, own)
        holders = terms.postings.offsets[own + 1] - terms.postings.offsets[own]
        weights *= holders <= max(_COMMON * self.text.size, _NEIGHBOURS)
        _, firsts = np.unique(own, return_index=True)
        best = firsts[np.argsort(-weights[firsts], kind="stable")]
        shared = (words.spelled(word) for word in best[weights[best] > 0])
        # A bare number tells a reader little, and may be a part of a phone number.
        return ", ".join(islice((f"“{word}”" for word in shared if not word.isdigit()), _WORDS))

    def alike(self, node: int, answer: int) -> Iterator[Weighed]:
        """It rests on no count, so it comes after any reason that does."""
        is_alike = self.text.terms.cosine(node, answer) >= _ALIKE
        if words := is_alike and self.shared_words(node, answer):
            names = self.vocabulary.distinct_names
            yield 1e-3, Reason(f"The texts of {names[node]} and {names[answer]} share {words}.")

    def voted(
        self, voters: Ranked, of_statements: bool, edge_type: int, answer: int
    ) -> tuple[int, int, int]:
        """Among a query's most similar documents with any answer: the nearest with this one, how
        many have it, and how many they are."""
        graph = self.view.statements.graph if of_statements else self.view.graph
        similar = voters.entities[voters.scores > 0]
        firsts, counts = edge_ranges(graph, similar, np.full(len(similar), edge_type))
        asked = np.flatnonzero(counts)[:_NEIGHBOURS]
        agree = [at for at in asked if answer in graph.targets[firsts[at] :][: counts[at]]]
        return int(similar[agree[0]]) if agree else -1, len(agree), len(asked)


def _letters(text: str) -> list[int]:
    return list(Words.of(text + END).letters)
