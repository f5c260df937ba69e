// A value as the server spells it. It comes in a map, or the planner would fix its type.
WITH $given.value AS value
WITH {value: {{>typed_value}}} AS x, ['value'] AS wanted
RETURN {{>pairs_of_x}}[0][1]
