// A condition: the property `key` is a secret or excluded, where it has the labels or type `owners`.
(key IN $hidden OR any(owner IN owners WHERE key IN coalesce($hidden_on[owner], [])))
