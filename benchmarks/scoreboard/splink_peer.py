"""Splink on the graphs with labelled duplicates, with settings written by hand for each.

It is told the sources and which fields to compare, and its cut is chosen on the true pairs.
"""

import re

import pandas as pd
import splink.comparison_level_library as levels
import splink.comparison_library as compare
from splink import DuckDBAPI, Linker, SettingsCreator, block_on
from splink.blocking_rule_library import CustomRule

from kgcomplete.data.same_as import components

CUTS = (0.001, 0.01, 0.05, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99, 0.999)


def words(text):
    return re.findall(r"[a-z0-9]+", text.lower()) if isinstance(text, str) else []


def overlap(column, shares):
    """Levels of the Jaccard index of two lists of words."""
    common = f"len(list_intersect({column}_l, {column}_r))"
    index = f"{common} / (len({column}_l) + len({column}_r) - {common})"
    steps = [levels.CustomLevel(f"{index} >= {share}") for share in shares]
    return compare.CustomComparison([levels.NullLevel(column), *steps, levels.ElseLevel()], column)


def sharing(column):
    return CustomRule(f"l.{column} = r.{column}", arrays_to_explode=[column])


def prepared(graph, name_key):
    frame = pd.DataFrame([node["properties"] for node in graph.nodes])
    for column in list(frame):
        frame[f"{column}_words"] = [sorted(set(words(text))) or None for text in frame[column]]
    frame["unique_id"] = range(len(frame))
    frame["clean"] = [" ".join(words(text)) for text in frame[name_key]]
    frame["first_word"] = frame["clean"].str.split().str[0]
    times = frame[f"{name_key}_words"].explode().value_counts()
    frame["rare"] = [
        sorted(own or [""], key=lambda word: (times.get(word, 0) < 2, times.get(word, 0)))[:3]
        for own in frame[f"{name_key}_words"]
    ]
    if "year" in frame:
        frame["year"] = frame["year"].str.extract(r"(\d{4})")[0]
    return frame


def abt_buy(graph):
    frame = prepared(graph, "name")
    joined = (frame["name"] + " " + frame["description"].fillna("").str[:120]).str.replace(
        r"[-/.]", "", regex=True
    )
    is_code = re.compile(r"(?=.*\d)(?=.*[a-z]).{5,}").fullmatch
    frame["codes"] = [sorted(set(filter(is_code, words(text)))) or None for text in joined]
    names = frame["name"].str.replace(r"[-/.]", "", regex=True)
    frame["model"] = [max(filter(is_code, words(text)), key=len, default=None) for text in names]
    comparisons = [
        overlap("name_words", [0.7, 0.5, 0.35, 0.2]),
        compare.JaroWinklerAtThresholds("model", [0.95, 0.88]),
        compare.ArrayIntersectAtSizes("codes", [1]),
        overlap("description_words", [0.3, 0.15]),
        compare.ExactMatch("first_word").configure(term_frequency_adjustments=True),
    ]
    rules = [block_on("first_word"), block_on("model"), sharing("rare")]
    return frame, comparisons, rules, block_on("model"), ["model", "first_word"]


def dblp_acm(graph):
    frame = prepared(graph, "title")
    comparisons = [
        overlap("title_words", [1, 0.8, 0.6, 0.4]),
        overlap("authors_words", [0.9, 0.6, 0.3]),
        compare.ExactMatch("year"),
    ]
    rules = [block_on("clean"), sharing("rare")]
    return frame, comparisons, rules, block_on("clean", "year"), ["year", "first_word"]


def citations(graph):
    frame = prepared(graph, "title")
    frame["page"] = frame["pages"].str.extract(r"(\d+)")[0]
    comparisons = [
        overlap("title_words", [1, 0.8, 0.6, 0.4]),
        overlap("author_words", [0.6, 0.3]),
        overlap("venue_words", [0.7, 0.4, 0.2]),
        compare.ExactMatch("year"),
        compare.ExactMatch("page"),
    ]
    rules = [block_on("first_word"), sharing("rare")]
    return frame, comparisons, rules, block_on("clean", "year"), ["year", "first_word"]


def predictions(name, graph):
    """By cut: the pairs of ids. Sources are matched one to one, and other records clustered."""
    recipe = {"abt-buy": abt_buy, "dblp-acm": dblp_acm, "citations": citations}[name]
    frame, comparisons, rules, sure, training = recipe(graph)
    has_sources, database = "source" in frame, DuckDBAPI()
    parts = [part for _, part in frame.groupby("source")] if has_sources else [frame]
    settings = SettingsCreator(
        link_type="link_only" if has_sources else "dedupe_only",
        comparisons=comparisons,
        blocking_rules_to_generate_predictions=rules,
    )
    linker = Linker([database.register(part) for part in parts], settings, log_level="ERROR")
    linker.training.estimate_probability_two_random_records_match([sure], recall=0.7)
    linker.training.estimate_u_using_random_sampling(max_pairs=2e6, seed=0)
    for column in training:
        linker.training.estimate_parameters_using_expectation_maximisation(block_on(column))
    found = linker.inference.predict(threshold_match_probability=CUTS[0]).as_pandas_dataframe()
    found = found.sort_values("match_weight", ascending=False)
    ids = [str(node["id"]) for node in graph.nodes]

    def pairs(cut):
        kept = found[found["match_probability"] >= cut]
        firsts, seconds = kept["unique_id_l"].to_numpy(), kept["unique_id_r"].to_numpy()
        if has_sources:
            taken = set()
            for pair in zip(firsts, seconds, strict=True):
                if taken.isdisjoint(pair):
                    taken.update(pair)
                    yield pair
        else:
            for rows in frame.groupby(components(firsts, seconds, len(frame))).indices.values():
                yield from ((a, b) for a in rows for b in rows if a < b)

    return {cut: {frozenset((ids[a], ids[b])) for a, b in pairs(cut)} for cut in CUTS}
