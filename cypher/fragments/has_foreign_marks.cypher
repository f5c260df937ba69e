// (@maps, @keys) Whether any has the user's own `kgc_accepted`.
CASE WHEN 'kgc_accepted' IN @keys THEN NOT all(@map IN @maps WHERE {{>has_our_marks(@map)}}) ELSE false END
