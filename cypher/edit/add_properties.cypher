{{>edit/find_x}}
WITH x, $row AS row
{{>fragments/set_properties_of_x}}
