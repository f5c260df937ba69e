UNWIND range(0, 39) AS n
CREATE (:Shop {code: 's' + n, name: 'Shop ' + n, size: ['small', 'large'][n % 2],
  updatedAt: datetime({epochSeconds: 1700000000 + n})});
UNWIND range(0, 7) AS n
CREATE (:Clerk {id: n, name: 'Clerk ' + n}), (:Depot {id: n, name: 'Depot ' + n});
UNWIND range(0, 899) AS n
MATCH (shop:Shop {code: 's' + n % 40}), (clerk:Clerk {id: n % 40 / 5}), (depot:Depot {id: n % 40 % 8})
CREATE (order:Order {number: 5000 + n, uuid: 'u' + n, note: 'Ring the bell ' + n + ' times please'})
SET order.placed = CASE WHEN n % 13 <> 0 THEN date('2020-01-01') + duration({days: n % 40 * 30 + n % 7}) END
FOREACH (_ IN CASE WHEN n % 17 <> 0 THEN [1] END | CREATE (shop)-[:PLACED]->(order))
FOREACH (_ IN CASE WHEN n % 17 <> 1 THEN [1] END | CREATE (order)-[:SENT_TO]->(depot))
FOREACH (_ IN CASE WHEN n % 11 <> 0 THEN [1] END | CREATE (clerk)-[:TOOK]->(order));
UNWIND range(0, 59) AS n
CREATE (:City {id: n, name: 'City ' + n});
UNWIND range(0, 19) AS carrier
UNWIND range(0, 9) AS i
UNWIND range(0, 9) AS j
WITH * WHERE i <> j AND toInteger(9999 * abs(sin(carrier * 131 + (i + j) * 17 + i * j * 71))) % 10 <> 0
MATCH (a:City {id: (carrier * 3 + i) % 60}), (b:City {id: (carrier * 3 + j) % 60})
CREATE (a)-[link:LINK {carrier: 'c' + carrier, createdAt: 1700000000000 + i, source: 'import'}]->(b)
SET link.vans = CASE WHEN (i * 5 + j * 3 + carrier) % 12 <> 0 THEN ['van' + carrier % 6] END;
UNWIND range(0, 239) AS n
MATCH (depot:Depot {id: n % 8})
CREATE (driver:Driver {id: n, name: 'Driver ' + n, district: 'd' + n % 8})
FOREACH (_ IN CASE WHEN n % 9 <> 0 THEN [1] END | CREATE (driver)-[:WORKS_AT]->(depot));
CREATE (:Log {line: 'nothing links here'})
