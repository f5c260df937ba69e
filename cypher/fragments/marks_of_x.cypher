// An expression: the marks of the qualifiers that were accepted on x. Null if the user has their own.
CASE WHEN {{>fragments/x_has_our_marks}} THEN coalesce(x.kgc_accepted, []) END
