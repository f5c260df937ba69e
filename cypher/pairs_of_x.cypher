// An expression: the properties of x as [key, value] pairs, less our own and those in $hidden.
reduce(pairs = [], key IN [key IN keys(x) WHERE NOT (key STARTS WITH 'kgc_' OR key IN $hidden)] |
  pairs + [item IN [stored IN [x[key]] | {{>values_of_stored}}][0] | [key, item]])
