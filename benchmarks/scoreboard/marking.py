"""Which suggestions are right, and whether each relation's promise was kept."""

import numpy as np
import pandas as pd
from graphs import grouped

from kgcomplete.data import terms
from kgcomplete.data.schema import role_name, role_parts
from kgcomplete.suggesting.kinds import Duplicate, Fact, MissingProperty


class Marker:
    """`ids` has the id of each node by its term."""

    def __init__(self, graph, ids):
        self.graph, self.ids = graph, ids
        self.nodes = {node["id"]: node for node in graph.nodes}
        self.parallels = grouped(graph.links, lambda x: (x["start"], x["label"], x["end"]))
        self.neighbours = grouped(graph.links, lambda x: (x["start"], role_name(x["label"], False)))
        self.neighbours |= grouped(graph.links, lambda x: (x["end"], role_name(x["label"], True)))

    def table(self, suggestions):
        """A row for each type and property that was withheld or suggested."""
        rows = []
        for each in suggestions:
            name, claims = self.claims(each)
            is_right = len(claims) == 1 and claims[0] in self.graph.withheld.get(name, ())
            rows.append(
                (name, 1, is_right, each.confidence, each.confidence * (1 - each.confidence))
            )
        columns = ["written", "right", "promised", "variance"]
        table = pd.DataFrame(rows, columns=["what", *columns]).groupby("what").sum()
        withheld = pd.Series({name: len(own) for name, own in self.graph.withheld.items()})
        return pd.concat([withheld.rename("withheld"), table], axis=1).astype(float).fillna(0)

    def claims(self, each):
        """What a suggestion is about, and what it says of each element that it may be on."""
        head, tail = self.ids[each.head], self.ids[each.tail]
        if isinstance(each, Fact):
            return each.relation, [] if each.reification else [(head, tail)]
        if isinstance(each, Duplicate):
            return each.relation, [frozenset((head, tail))]
        if isinstance(each, MissingProperty):
            value = terms.plain(each.answer)
            name = f"{each.relation}.{each.addition.key}".replace(".:", ":")
            return name, [(head, str(value) if terms.bounds(value) else value)]
        holders = self._intermediate_nodes(each) if each.reification else self._links(each)
        if not each.role:
            value = terms.plain(each.answer)
            claims = [
                (line["id"], str(value) if terms.bounds(value) else value) for line in holders
            ]
            return f"{each.relation}.{each.addition.key}", claims
        type, is_incoming = role_parts(each.role)
        pairs = [(line["id"], self.ids[each.answer]) for line in holders]
        return type, [pair[::-1] if is_incoming else pair for pair in pairs]

    def _links(self, each):
        lines = self.parallels.get((self.ids[each.head], each.relation, self.ids[each.tail]), [])
        return [line for line in lines if self._has_properties(line, each)]

    def _intermediate_nodes(self, each):
        if each.node:
            return [self.nodes[self.ids[each.node]]]
        links = [*zip(each.reification.ends, (each.head, each.tail), strict=True)]
        links += [(key, term) for key, term, _ in each.qualifiers if key in each.roles]
        around = []
        for role, term in links:
            type, is_incoming = role_parts(role)
            if role != each.role:
                lines = self.neighbours.get((self.ids[term], role_name(type, not is_incoming)), [])
                around.append({line["end" if is_incoming else "start"] for line in lines})
        lines = [self.nodes[id] for id in set.intersection(*around)]
        return [line for line in lines if self._has_properties(line, each)]

    def _has_properties(self, line, each):
        pairs = [(key, terms.plain(term)) for key, term, _ in each.qualifiers]
        held = {k: v if isinstance(v, list) else [v] for k, v in line["properties"].items()}
        return all(key in each.roles or value in held.get(key, ()) for key, value in pairs)


def judged(table):
    """A promise is kept within a tenth of what was written, or within three standard errors."""
    allowed = np.maximum(table.written / 10, 3 * np.sqrt(table.variance))
    return table.assign(
        found=table.right / table.withheld,
        precision=table.right / table.written,
        kept=(table.right - table.promised).abs() <= allowed,
    ).drop(columns="variance")
