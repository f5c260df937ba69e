"""OpenFlights and Northwind, loaded as a Neo4j user would model them, on a throwaway server."""

import csv
import random
from contextlib import contextmanager
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from kgcomplete.graph.database import connect
from kgcomplete.graph.local.server import LocalServer

SHAPES = ("properties", "nodes")


@contextmanager
def server():
    """Yields a driver and a scratch folder."""
    with TemporaryDirectory() as scratch:
        local = LocalServer(Path(scratch) / "neo4j")
        try:
            with connect(local.start()) as driver:
                yield driver, Path(scratch)
        finally:
            local.stop()


def each_row(driver, frame, query):
    rows = frame.astype(object).where(frame.notna(), None).to_dict("records")
    for start in range(0, len(rows), 5000):
        driver.execute_query(f"UNWIND $rows AS row {query}", rows=rows[start : start + 5000])


def nodes(driver, label, key, frame):
    driver.execute_query(f"CREATE CONSTRAINT FOR (n:{label}) REQUIRE n.{key} IS UNIQUE")
    each_row(driver, frame, f"CREATE (n:{label}) SET n = row")


def openflights(folder):
    """Airports, airlines, and the routes whose airports and airline are listed."""

    def read(name, columns):
        options = {"header": None, "na_values": ["\\N", ""], "keep_default_na": False}
        return pd.read_csv(Path(folder) / name, names=columns.split(), **options)

    columns = "id name city country iata icao latitude longitude altitude offset dst tz type source"
    airports = read("airports.dat", columns)
    airlines = read("airlines.dat", "id name alias iata icao callsign country active")
    routes = read("routes.dat", "airline carrier from source to target codeshare stops equipment")
    routes = routes[routes.source.isin(airports.id) & routes.target.isin(airports.id)]
    routes = routes[routes.carrier.isin(airlines.id)]
    routes = routes.astype(dict.fromkeys(("carrier", "source", "target"), int))
    equipment = routes.equipment.fillna("").str.split().map(lambda own: sorted(set(own)))
    return airports, airlines, routes.assign(equipment=equipment, codeshare=routes.codeshare == "Y")


def withhold(routes, share, seed):
    """Take out routes, both directions together, and then single equipment values."""
    rng = random.Random(seed)
    pairs = [
        (min(r.source, r.target), max(r.source, r.target), r.airline) for r in routes.itertuples()
    ]
    gone = {pair for pair in sorted(set(pairs)) if rng.random() < share}
    kept = routes[[pair not in gone for pair in pairs]]
    thinned = [[item for item in own if rng.random() >= share] for own in kept.equipment]
    return kept.assign(equipment=thinned)


def load_openflights(driver, shape, airports, airlines, routes):
    nodes(driver, "Airport", "id", airports)
    ends = "MATCH (a:Airport {id: row.source}), (b:Airport {id: row.target})"
    if shape == "properties":
        each_row(
            driver,
            routes,
            f"""{ends} CREATE (a)-[r:ROUTE {{airline: row.airline, stops: row.stops}}]->(b)
            SET r.codeshare = row.codeshare,
              r.equipment = CASE WHEN size(row.equipment) > 0 THEN row.equipment END""",
        )
        return
    nodes(driver, "Airline", "id", airlines)
    nodes(
        driver,
        "Aircraft",
        "code",
        pd.DataFrame({"code": routes.equipment.explode().dropna().unique()}),
    )
    each_row(
        driver,
        routes,
        f"""{ends} MATCH (airline:Airline {{id: row.carrier}})
        CREATE (a)<-[:FROM]-(r:Route {{stops: row.stops, codeshare: row.codeshare}})-[:TO]->(b),
          (airline)-[:OPERATES]->(r)
        WITH r, row MATCH (aircraft:Aircraft) WHERE aircraft.code IN row.equipment
        CREATE (r)-[:USES]->(aircraft)""",
    )


def load_northwind(driver, shape, folder):
    def read(name):
        with (Path(folder) / f"{name}.csv").open(encoding="utf-8", newline="") as file:
            header, *rows = csv.reader(file)
        for row in rows:  # Some addresses hold a comma, unquoted.
            if extra := len(row) - len(header):
                at = next(n for n, column in enumerate(header) if column.endswith("ddress"))
                row[at : at + extra + 1] = [",".join(row[at : at + extra + 1])]
        text = StringIO(pd.DataFrame(rows, columns=header).to_csv(index=False))
        frame = pd.read_csv(text, na_values=["NULL", ""], keep_default_na=False)
        dates = [column for column in frame if column.endswith("Date")]
        return frame.assign(**{column: pd.to_datetime(frame[column]).dt.date for column in dates})

    def link(frame, head, kind, tail, column=None):
        a, b = (f"{label.lower()}ID" for label in (head, tail))
        ends = f"(a:{head} {{{a}: row.{a}}}), (b:{tail} {{{b}: row.{column or b}}})"
        each_row(driver, frame, f"MATCH {ends} CREATE (a)-[:{kind}]->(b)")

    labels = ["Category", "Customer", "Employee", "Order", "Product", "Region", "Shipper"]
    labels += ["Supplier", "Territory"]
    tables = {label: read(f"{label.lower()}s".replace("ys", "ies")) for label in labels}
    for label, frame in tables.items():
        key = f"{label.lower()}ID"
        foreign = [c for c in frame if c != key and c.endswith(("ID", "Via", "reportsTo"))]
        nodes(driver, label, key, frame.drop(columns=foreign))
    link(tables["Product"], "Product", "PART_OF", "Category")
    link(tables["Product"], "Supplier", "SUPPLIES", "Product")
    link(tables["Order"], "Customer", "PURCHASED", "Order")
    link(tables["Order"], "Employee", "SOLD", "Order")
    link(tables["Order"], "Order", "SHIPPED_BY", "Shipper", "shipVia")
    link(tables["Employee"], "Employee", "REPORTS_TO", "Employee", "reportsTo")
    link(read("employee-territories"), "Employee", "COVERS", "Territory")
    link(tables["Territory"], "Territory", "IN_REGION", "Region")
    line = (
        "(o)-[x:ORDERS]->(p)" if shape == "properties" else "(o)-[:HAS]->(x:OrderLine)-[:OF]->(p)"
    )
    each_row(
        driver,
        read("order-details"),
        f"""MATCH (o:Order {{orderID: row.orderID}}), (p:Product {{productID: row.productID}})
        CREATE {line} SET x = row {{.unitPrice, .quantity, .discount}}""",
    )
