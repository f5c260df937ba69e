// Writing takes the lock.
{{>find(target)}}
SET target.kgc_lock = true
REMOVE target.kgc_lock
