"""A generated supply chain of any size, whose truth is fully known. Every name is made up.

Parts fall into categories, suppliers specialise in categories, product lines share their parts,
and plants buy from suppliers in their region. Each pattern has exceptions, and a few links follow
no pattern at all. Qualifiers are of both kinds: plain values, and a carrier that is a node.
"""

from collections.abc import Sequence
from itertools import combinations
from random import Random

from kgcomplete.data.builder import SnapshotBuilder
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.terms import Value, node_term, value_term

_REGIONS = (
    {"Germany": "EUR", "France": "EUR", "Poland": "PLN", "Sweden": "SEK"},
    {"Canada": "CAD", "Mexico": "MXN", "Brazil": "BRL", "United States": "USD"},
    {"Japan": "JPY", "India": "INR", "Vietnam": "VND", "South Korea": "KRW"},
)
_KINDS = (
    "bearing", "gasket", "valve", "bracket", "spring", "sensor", "relay", "pump", "filter", "gear",
    "hose", "clamp", "bushing", "rotor", "nozzle", "switch", "pulley", "washer", "piston", "shaft",
)  # fmt: skip
_STYLES = ("Precision", "Heavy", "Compact", "Sealed", "Marine", "Thermal", "Modular", "Micro")
_MATERIALS = ("Steel", "Aluminium", "Brass", "Nylon", "Rubber", "Ceramic", "Copper", "Titanium")
_STANDARDS = ("Pressure", "Electrical", "Food-contact", "Aerospace", "Marine", "Cleanroom")
_GOODS = ("Compressor", "Conveyor", "Mixer", "Chiller", "Winch", "Lathe", "Dryer", "Generator")
_STARTS = ("Al", "Bre", "Cor", "Dun", "El", "Fen", "Gal", "Hal", "Ist", "Kel", "Lor", "Mar", "Nor")
_ENDS = ("dora", "vik", "mont", "beck", "tano", "field", "wick", "sara", "holm", "ridge", "vane")
_TRADES = ("Industries", "Components", "Works", "Supply", "Engineering")
_STATEMENTS_A_CATEGORY = 160  # Leaves about half of the graph to products and plants.
_NOISE = 0.03  # The share of links that follow no pattern.


class _World:
    def __init__(self, seed: int) -> None:
        self.random = Random(seed)
        self.builder = SnapshotBuilder()
        self.links: set[tuple[int, str, int]] = set()
        self._used: dict[str, int] = {}

    def node(self, label: str, name: str) -> int:
        self._used[name] = copy = self._used.get(name, 0) + 1
        term = node_term(label, {"id": f"{label.lower()}-{len(self.builder.entities)}"})
        return self.builder.entity(term, name if copy == 1 else f"{name} {copy}", (label,))

    def value(self, value: Value) -> int:
        return self.builder.entity(value_term(value))

    def word(self) -> str:
        return self.random.choice(_STARTS) + self.random.choice(_ENDS)

    def often(self, chance: float) -> bool:
        return self.random.random() < chance

    def mostly(self, usual: int, others: Sequence[int]) -> int:
        return usual if self.often(0.94) else self.random.choice(others)

    def link(self, head: int, relation: str, tail: int, **qualifiers: int) -> None:
        if (head, relation, tail) not in self.links:
            self.links.add((head, relation, tail))
            self.builder.add("facts", head, relation, tail, qualifiers.items())


class _SupplyChain(_World):
    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.region: dict[int, int] = {}
        self.currency: dict[int, int] = {}
        self.carrier: dict[int, int] = {}
        for region, countries in enumerate(_REGIONS):
            for name, currency in countries.items():
                country = self.node("Country", name)
                self.region[country], self.currency[country] = region, self.value(currency)
                self.carrier[country] = self.node("Carrier", f"{self.word()} Freight")
        self.materials = [self.node("Material", name) for name in _MATERIALS]
        self.standards = [self.node("Standard", f"{name} standard") for name in _STANDARDS]
        self.lead_times = [self.value(days) for days in (7, 14, 21, 30, 45, 60)]
        self.quantities = [self.value(count) for count in (1, 2, 4, 6, 8, 12)]
        self.incoterms = [self.value(term) for term in ("EXW", "FCA", "DAP", "DDP")]
        self.home: dict[int, int] = {}
        self.sources: dict[int, list[int]] = {}
        self.categories: list[list[int]] = []

    def site(self, label: str, name: str, relation: str) -> int:
        site = self.node(label, name)
        self.home[site] = self.random.choice(list(self.region))
        self.link(site, relation, self.home[site])
        return site

    def add_category(self, number: int) -> None:
        pick = self.random.choice
        name = f"{_STYLES[number // len(_KINDS) % len(_STYLES)]} {_KINDS[number % len(_KINDS)]}"
        category = self.node("Category", f"{name}s")
        material, standard, days = pick(self.materials), pick(self.standards), pick(self.lead_times)
        sizes = self.random.sample(range(10, 100), self.random.randint(6, 10))
        parts = [self.node("Part", f"{name} M{size}") for size in sizes]
        self.categories.append(parts)
        for part in parts:
            self.sources[part] = []
            self.link(part, "IN_CATEGORY", category)
            self.link(part, "MADE_OF", self.mostly(material, self.materials))
        for first, second in combinations(parts[:4], 2):
            if self.often(0.95):
                self.link(first, "SUBSTITUTES", second)
                self.link(second, "SUBSTITUTES", first)
        for _ in range(self.random.randint(4, 7)):
            supplier = self.site("Supplier", f"{self.word()} {pick(_TRADES)}", "BASED_IN")
            self.link(supplier, "CERTIFIED_TO", self.mostly(standard, self.standards))
            stray = [pick(pick(self.categories)) for _ in parts if self.often(_NOISE)]
            for part in [part for part in parts if self.often(0.97)] + stray:
                usual = self.currency[self.home[supplier]]
                currency = self.mostly(usual, [*self.currency.values()])
                lead_time = self.mostly(days, self.lead_times)
                self.link(supplier, "SUPPLIES", part, currency=currency, lead_days=lead_time)
                self.sources[part].append(supplier)

    def add_line(self) -> None:
        pick = self.random.choice
        name = f"{self.word()} {pick(_GOODS)}"
        families = [pick(self.categories) for _ in range(4)]
        parts = (*self.random.sample(family, 3) for family in families)
        bill = {part: pick(self.quantities) for part in parts}
        products = [self.node("Product", f"{name} {100 * size}") for size in range(1, 7)]
        for product in products:
            for part, quantity in bill.items():
                if self.often(0.97):
                    used = pick(pick(self.categories)) if self.often(_NOISE) else part
                    amount = self.mostly(quantity, self.quantities)
                    self.link(product, "CONTAINS", used, quantity=amount)
        suppliers = sorted({supplier for part in bill for supplier in self.sources[part]})
        for _ in range(4):
            plant = self.site("Plant", f"{self.word()} Plant", "LOCATED_IN")
            incoterm = pick(self.incoterms)
            for product in products:
                if self.often(0.97):
                    self.link(plant, "ASSEMBLES", product)
            for part in bill:
                if self.often(0.95):
                    self.link(plant, "STOCKS", part)
            for supplier in suppliers:
                near = self.region[self.home[supplier]] == self.region[self.home[plant]]
                if self.often(0.95 if near else _NOISE):
                    usual = self.carrier[self.home[supplier]]
                    carrier = self.mostly(usual, [*self.carrier.values()])
                    terms = self.mostly(incoterm, self.incoterms)
                    self.link(supplier, "SHIPS_TO", plant, carrier=carrier, incoterm=terms)


def supply_chain(statements: int = 8000, seed: int = 0) -> Snapshot:
    """A complete generated graph of about this many statements."""
    world = _SupplyChain(seed)
    for number in range(max(statements // _STATEMENTS_A_CATEGORY, 1)):
        world.add_category(number)
    while len(world.links) < statements:
        world.add_line()
    return world.builder.snapshot()
