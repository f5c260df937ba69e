{{>edit/find_x}}
SET x.kgc_lock = true
REMOVE x.kgc_lock
