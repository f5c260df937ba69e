// A clause: give x the properties in `row.properties`, each a key, its values, and whether it is a list.
FOREACH (property IN row.properties |
  FOREACH (values IN [[value IN property[1] | {{>fragments/typed_value}}]] |
    SET x[property[0]] = CASE WHEN property[2] THEN values ELSE values[0] END))
