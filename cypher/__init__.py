"""Cypher statements, one a file. `kgcomplete.graph.cypher` reads them."""
