// (@element) The marks of its accepted qualifiers. Null if the user has their own.
CASE WHEN {{>has_our_marks(@element)}} THEN coalesce(@element.kgc_accepted, []) END
