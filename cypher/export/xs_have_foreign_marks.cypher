// A condition: one of the maps `xs`, which all have the `keys`, has the user's own `kgc_accepted`.
CASE WHEN 'kgc_accepted' IN keys THEN NOT all(x IN xs WHERE {{>fragments/x_has_our_marks}}) ELSE false END
