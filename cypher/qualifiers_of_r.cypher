// An expression: the properties of r as [key, value] pairs, one for each item of a list.
// Left out: our own properties, the negation flag, NaN, embeddings and very long lists.
reduce(pairs = [], key IN [key IN keys(r) WHERE NOT (
    key STARTS WITH 'kgc_'
    OR (key = 'negated' AND r[key] IS :: BOOLEAN)
    OR size([] + r[key]) > CASE WHEN r[key] IS :: LIST<FLOAT> THEN 8 ELSE 256 END
    OR valueType(r[key]) STARTS WITH 'VECTOR'
  )] | pairs + [value IN [] + r[key] WHERE value = value | [key, CASE
    WHEN value IS :: STRING | INTEGER | FLOAT | BOOLEAN THEN value
    WHEN value IS :: POINT THEN {type: 'POINT', value: CASE
      WHEN value.srid IN [4979, 9157] THEN {srid: value.srid, x: value.x, y: value.y, z: value.z}
      ELSE {srid: value.srid, x: value.x, y: value.y}
    END}
    ELSE {type: replace(valueType(value), ' NOT NULL', ''), value: toString(value)}
  END]])
