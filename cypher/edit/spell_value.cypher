// A value as the server spells it. It comes in a map, or the planner would fix its type.
WITH $given.value AS value
WITH {value: {{>decode(value)}}} AS map, ['value'] AS wanted
RETURN {{>pairs(map, wanted)}}[0][1]
