// (@key, @owners) Whether it is a secret, or excluded on these labels or this type.
(@key IN $hidden OR any(@owner IN @owners WHERE @key IN coalesce($hidden_on[@owner], [])))
