// (@element) Returns runs of internal ids, each with its first, its last and its count.
WITH id(@element) AS @id
RETURN @id / $size AS block, min(@id), max(@id), count(*)
