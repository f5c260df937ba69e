"""A generated graph of people, a few of whom were entered twice. Every name is made up."""

import random
from datetime import date, timedelta

from graphs import Graph

_SYLLABLES = [a + b + c for a in "bdfghjklmnprstvz" for b in "aeiou" for c in ("", "n", "r", "l")]


def people(size, seed=0, doubled=0.05, sparse=False):
    """Also returns the pairs of ids that are one person. Namesakes and families are common.

    If `sparse`, a person has only a name and an employer.
    """
    rng, nodes, links, pairs = random.Random(seed), [], [], set()

    def words(count, syllables):
        made = ("".join(rng.choices(_SYLLABLES, k=syllables)).title() for _ in range(count))
        return list(made)

    def skewed(options):
        return options[int(len(options) * rng.random() ** 2.5)]

    def add(label, **properties):
        kept = {key: value for key, value in properties.items() if value is not None}
        nodes.append(
            {"id": len(nodes), "labels": [label], "properties": {"id": len(nodes), **kept}}
        )
        return len(nodes) - 1

    def hire(person, firm):
        links.append({"id": len(links), "start": person, "end": firm, "label": "WORKS_AT"})
        links[-1]["properties"] = {}

    def slipped(text):
        at = rng.randrange(1, len(text) - 1)
        edits = "", text[at] * 2, rng.choice("aeioun")
        return text[:at] + rng.choice(edits) + text[at + 1 :]

    firsts, lasts = words(min(size // 8, 4000), 2), words(size // 3, 3)
    cities, streets = words(max(size // 200, 5), 3), words(size // 10, 2)
    firms = [add("Firm", name=f"{name} Works") for name in dict.fromkeys(words(size // 20, 3))]
    home = {}
    for _ in range(size):
        if not home or rng.random() < 0.8:  # Else one of the family before.
            street = f"{rng.randrange(1, 200)} {rng.choice(streets)} Road"
            home, last = {"city": skewed(cities), "address": street}, skewed(lasts)
        born = (date(1940, 1, 1) + timedelta(rng.randrange(24_000))).isoformat()
        first, own, firm = skewed(firsts), {} if sparse else home | {"born": born}, skewed(firms)
        hire(person := add("Person", name=f"{first} {last}", **own), firm)
        if rng.random() < doubled:
            name = rng.choice([
                f"{first} {last}", f"{first} {last}".upper(), f"{last}, {first}",
                f"{first[0]}. {last}", f"{slipped(first)} {last}", f"{first} {slipped(last)}",
            ])  # fmt: skip
            own = {key: value for key, value in own.items() if rng.random() < 0.75}
            if "address" in own and rng.random() < 0.3:
                own["address"] = own["address"].replace("Road", "Rd.")
            pairs.add((person, double := add("Person", name=name, **own)))
            if rng.random() < 0.6:
                hire(double, firm)
    return Graph(nodes, links), pairs
