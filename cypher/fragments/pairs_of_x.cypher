// An expression: the properties of x that are in `wanted`, as [key, value] pairs.
reduce(pairs = [], key IN [key IN keys(x) WHERE key IN wanted] |
  pairs + [item IN [stored IN [x[key]] | {{>fragments/values_of_stored}}][0] | [key, item]])
