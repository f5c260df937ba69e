{{>find_x}}
WITH x, $row AS row
{{>set_properties_of_x}}
