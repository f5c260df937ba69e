MATCH (node) WHERE elementId(node) = $node
WITH node, [mark IN node.kgc_accepted WHERE mark <> $mark] AS marks
REMOVE node:{{label}}
SET node.kgc_accepted = CASE WHEN size(marks) > 0 THEN marks END
