// An expression: the properties of x that a row asks for.
row.wanted + [key IN keys(x) WHERE row.all AND NOT (key STARTS WITH 'kgc_' OR key IN $hidden)]
