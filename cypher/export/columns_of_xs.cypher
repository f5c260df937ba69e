// An expression: [key, column] for the `keys` that all of the maps `xs` have, less our own and
// the private ones that the settings do not name for one of the `owners`.
// A column of plain values of one type comes as it is, which is far faster.
// Any other has a list of values in each cell.
[key IN keys WHERE NOT key STARTS WITH 'kgc_'
  AND (NOT {{>fragments/key_is_private}} OR any(owner IN owners WHERE key IN $named[owner])) | [key,
  [column IN [[x IN xs | x[key]]] | CASE
    WHEN column IS :: LIST<INTEGER NOT NULL> | LIST<FLOAT NOT NULL> | LIST<BOOLEAN NOT NULL>
      THEN column
    WHEN CASE WHEN column IS :: LIST<STRING NOT NULL>
      THEN $whole OR all(text IN column WHERE size(text) <= 1000) END THEN column
    ELSE [stored IN column | {{>fragments/values_of_stored}}]
  END][0]]]
