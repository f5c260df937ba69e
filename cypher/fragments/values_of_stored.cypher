// An expression: the values in the property `stored`, one for each item of a list.
// NaN is left out. Unless $whole, a marker stands for a big value.
[value IN CASE
  WHEN valueType(stored) STARTS WITH 'VECTOR'
    OR NOT $whole AND stored IS :: LIST<FLOAT> AND size([] + stored) > 8
    THEN [{type: 'UNREAD', value: 'an embedding'}]
  WHEN NOT $whole AND size([] + stored) > 256 THEN [{type: 'UNREAD', value: 'a long list'}]
  ELSE coalesce([] + stored, [])
END WHERE value = value | CASE
  WHEN value IS :: STRING THEN CASE
    WHEN $whole OR size(value) <= 1000 THEN value ELSE {type: 'UNREAD', value: 'free text'}
  END
  WHEN value IS :: INTEGER | FLOAT | BOOLEAN | MAP THEN value
  WHEN value IS :: POINT THEN {type: 'POINT', value: CASE
    WHEN value.srid IN [4979, 9157] THEN {srid: value.srid, x: value.x, y: value.y, z: value.z}
    ELSE {srid: value.srid, x: value.x, y: value.y}
  END}
  WHEN value IS :: DATE | ZONED DATETIME | LOCAL DATETIME | ZONED TIME | LOCAL TIME | DURATION
    THEN {type: replace(valueType(value), ' NOT NULL', ''), value: toString(value)}
  // Such as a UUID, which no statement could write back that Neo4j 5 also accepts.
  ELSE {type: 'UNREAD', value: 'a value of type ' + replace(valueType(value), ' NOT NULL', '')}
END]
