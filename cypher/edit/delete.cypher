{{>edit/find_x}}
DETACH DELETE x
