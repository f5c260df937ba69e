WITH $row AS row
CREATE (x:{{label}})
SET x = $provenance, x.kgc_accepted_at = coalesce(datetime($at), datetime())
{{>fragments/set_properties_of_x}}
RETURN elementId(x)
