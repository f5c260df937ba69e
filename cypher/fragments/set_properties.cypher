// (@element, @row) A clause. Each of the row's properties is [key, values, is a list].
FOREACH (@entry IN @row.properties |
  FOREACH (@values IN [[@value IN @entry[1] | {{>decode(@value)}}]] |
    SET @element[@entry[0]] = CASE WHEN @entry[2] THEN @values ELSE @values[0] END))
