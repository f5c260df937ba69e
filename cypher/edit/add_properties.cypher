{{>find(target)}}
WITH target, $row AS row
{{>set_properties(target, row)}}
