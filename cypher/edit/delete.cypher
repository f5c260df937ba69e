{{>find(target)}}
DETACH DELETE target
