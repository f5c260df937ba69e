// (@edge) Whether it is a suggestion that we wrote.
(@edge.kgc_suggestion = type(@edge))
