// A value as the server spells it. It comes in a map, or the planner would fix its type.
WITH $given.value AS value
WITH {value: {{>fragments/typed_value}}} AS x, ['value'] AS wanted
RETURN {{>fragments/pairs_of_x}}[0][1]
