// (@element) Whether its `kgc_accepted` is absent or ours, and not the user's own.
CASE WHEN @element.kgc_accepted IS :: LIST<STRING NOT NULL>
  THEN all(@mark IN coalesce(@element.kgc_accepted, []) WHERE @mark =~ '\\[".+", ".*", "\\[.+\\]"\\]')
  ELSE false END
