"""Property graphs in the form of APOC's JSON export, with a part of them withheld."""

import gzip
import json
import random
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from kgcomplete.data import terms
from kgcomplete.data.builder import SnapshotBuilder
from kgcomplete.data.contents import as_read
from kgcomplete.data.source_graph import SourceGraph
from kgcomplete.data.vocabulary import PROPERTY
from kgcomplete.graph.identity import KEY_NAMES, Naming, named_like


@dataclass
class Graph:
    """Nodes and relationships are the file's lines. An id only links lines, and is never loaded.

    `withheld` has, by type or property, the claims that would be right: (start, end) for a
    relationship, and (id, value) for a property.
    """

    nodes: list[dict]
    links: list[dict]
    withheld: dict[str, set] = field(default_factory=lambda: defaultdict(set))

    @classmethod
    def read(cls, path):
        with gzip.open(path, "rt", encoding="utf-8") as file:
            lines = [{"properties": {}} | json.loads(line) for line in file]
        links = [line for line in lines if line["type"] == "relationship"]
        for link in links:
            link |= {"start": link["start"]["id"], "end": link["end"]["id"]}
        return cls([line for line in lines if line["type"] == "node"], links)

    def without(self, share, properties, seed):
        """Less a share of its relationships, and of the properties named as `Owner.key`."""
        rng, less = random.Random(seed), Graph([], [])
        for link in self.links:
            if rng.random() < share:
                less.withheld[link["label"]].add((link["start"], link["end"]))
            else:
                less.links.append(link)

        def thinned(line, owners):
            kept = dict(line["properties"])
            for name in properties:
                owner, key = name.split(".")
                if owner in owners and key in kept and rng.random() < share:
                    less.withheld[name].add((line["id"], kept.pop(key)))
            return line | {"properties": kept}

        less.links = [thinned(link, [link["label"]]) for link in less.links]
        less.nodes = [thinned(node, node["labels"]) for node in self.nodes]
        return less

    def load(self, driver):
        """Replace the database's contents with plain Cypher. Returns the ids by element id."""
        with driver.session() as session:
            session.run("MATCH (n) CALL (n) { DETACH DELETE n } IN TRANSACTIONS").consume()
        ids = {}
        for labels, rows in grouped(self.nodes, lambda node: tuple(node["labels"])).items():
            made = "CREATE (n:$($labels)) SET n = row.properties RETURN elementId(n), row.id"
            found = driver.execute_query(f"UNWIND $rows AS row {made}", rows=rows, labels=labels)
            ids |= dict(record.values() for record in found.records)
        elements = {id: element for element, id in ids.items()}
        for type, own in grouped(self.links, lambda link: link["label"]).items():
            driver.execute_query(
                """UNWIND $rows AS row
                MATCH (a) WHERE elementId(a) = row[0]
                MATCH (b) WHERE elementId(b) = row[1]
                CREATE (a)-[r:$($type)]->(b) SET r = row[2]""",
                rows=[[elements[x["start"]], elements[x["end"]], x["properties"]] for x in own],
                type=type,
            )
        return ids

    def as_exported(self):
        """What an export would read, and the ids by term."""
        builder, naming, ids, numbers = SnapshotBuilder(), self._naming(), {}, {}

        def values(properties):
            for key, held in properties.items():
                for item in held if isinstance(held, list) else [held]:
                    yield key, builder.value(as_read(item) if isinstance(item, str) else item)

        node_terms = [naming.term(node["labels"], node["properties"]) for node in self.nodes]
        times, copies = Counter(node_terms), Counter()
        for node, term in zip(self.nodes, node_terms, strict=True):
            labels = sorted(node["labels"])
            if times[term] > 1:
                copies[term] += 1
                term = terms.twin_term(labels, term, copies[term])
            ids[term], name = node["id"], f"{(labels or ['Node'])[0]} {terms.shown_key(term)}"
            numbers[node["id"]] = number = builder.entity(term, name, tuple(labels))
            for key, value in values(node["properties"]):
                builder.predicate_names[PROPERTY + key] = key
                builder.add("attributes", number, PROPERTY + key, value)
        for link in self.links:
            head, tail = numbers[link["start"]], numbers[link["end"]]
            builder.add("facts", head, link["label"], tail, values(link["properties"]))
        labels = sorted({label for node in self.nodes for label in node["labels"]})
        types = sorted({link["label"] for link in self.links})
        keys = sorted({key for line in (*self.nodes, *self.links) for key in line["properties"]})
        return SourceGraph(builder.snapshot(), naming.keys, labels, types, keys), ids

    def _naming(self):
        keys = {}
        for label in sorted({label for node in self.nodes for label in node["labels"]}):
            own = [node["properties"] for node in self.nodes if label in node["labels"]]
            for key in named_like(KEY_NAMES, label, {key for each in own for key in each}):
                held = {each[key] for each in own if isinstance(each.get(key), str | int)}
                if len(held) == len(own):
                    keys.setdefault(label, [key])
        return Naming(keys)


def grouped(lines, by):
    groups = defaultdict(list)
    for line in lines:
        groups[by(line)].append(line)
    return groups
