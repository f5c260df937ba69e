// An expression: the properties of x as [key, value] pairs, one for each item of a list.
// Our own, those in $hidden, and NaN are left out. Unless $whole, a marker stands for a big value.
reduce(pairs = [], key IN [key IN keys(x) WHERE NOT (key STARTS WITH 'kgc_' OR key IN $hidden)] |
  pairs + [value IN CASE
    WHEN valueType(x[key]) STARTS WITH 'VECTOR'
      OR NOT $whole AND x[key] IS :: LIST<FLOAT> AND size([] + x[key]) > 8
      THEN [{type: 'UNREAD', value: 'an embedding'}]
    WHEN NOT $whole AND size([] + x[key]) > 256 THEN [{type: 'UNREAD', value: 'a long list'}]
    ELSE [] + x[key]
  END WHERE value = value | [key, CASE
    WHEN value IS :: STRING THEN CASE
      WHEN $whole OR size(value) <= 1000 THEN value ELSE {type: 'UNREAD', value: 'free text'}
    END
    WHEN value IS :: INTEGER | FLOAT | BOOLEAN | MAP THEN value
    WHEN value IS :: POINT THEN {type: 'POINT', value: CASE
      WHEN value.srid IN [4979, 9157] THEN {srid: value.srid, x: value.x, y: value.y, z: value.z}
      ELSE {srid: value.srid, x: value.x, y: value.y}
    END}
    ELSE {type: replace(valueType(value), ' NOT NULL', ''), value: toString(value)}
  END]])
