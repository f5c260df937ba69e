// A value as the server spells it.
WITH $edit.value AS value
WITH {value: {{>typed_value}}} AS x
RETURN {{>pairs_of_x}}[0][1]
