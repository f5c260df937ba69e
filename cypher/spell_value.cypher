// A value as the server spells it.
WITH $value AS value
WITH {value: {{>typed_value}}} AS x, ['value'] AS wanted
RETURN {{>pairs_of_x}}[0][1]
