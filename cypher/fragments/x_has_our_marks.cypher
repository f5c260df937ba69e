// A condition: the `kgc_accepted` of x is absent, or ours. The user may have one of their own.
CASE WHEN x.kgc_accepted IS :: LIST<STRING NOT NULL>
  THEN all(mark IN coalesce(x.kgc_accepted, []) WHERE mark =~ '\\[".+", ".*", "\\[.+\\]"\\]')
  ELSE false END
