// (@element, @row) The keys that the row asks for.
(@row.wanted + [@key IN keys(@element)
  WHERE @row.all AND NOT (@key STARTS WITH 'kgc_' OR @key IN $hidden)])
