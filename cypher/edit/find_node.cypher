// For each row, its node: the wanted properties, and its labels under the key ':label'.
// A value that cannot be read, such as NaN, is a value all the same.
UNWIND $rows AS row
MATCH (node) WHERE elementId(node) = row.head
WITH row.number AS number, node, row.wanted AS wanted
RETURN number, elementId(node), {{>pairs(node, wanted)}}
  + [key IN wanted WHERE node[key] IS :: FLOAT NOT NULL AND isNaN(toFloatOrNull(node[key])) | [key, 'NaN']]
  + [label IN labels(node) | [':label', label]], {{>marks(node)}}, []
