// An expression: [key, column] for the `keys` that all of the maps `xs` have, less our own and
// those in $hidden. A column of plain values of one type comes as it is, which is far faster.
// Any other has a list of values in each cell.
[key IN keys WHERE NOT (key STARTS WITH 'kgc_' OR key IN $hidden) | [key,
  [column IN [[x IN xs | x[key]]] | CASE
    WHEN column IS :: LIST<INTEGER NOT NULL> | LIST<FLOAT NOT NULL> | LIST<BOOLEAN NOT NULL>
      THEN column
    WHEN CASE WHEN column IS :: LIST<STRING NOT NULL>
      THEN $whole OR all(text IN column WHERE size(text) <= 1000) END THEN column
    ELSE [stored IN column | {{>values_of_stored}}]
  END][0]]]
