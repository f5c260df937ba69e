"""The verbs. The command line calls these, and adds only parsing and printing.

Every verb that uses Neo4j takes the caller's driver and leaves it open. `database` defaults to the
user's home database. `progress` is called with a task's name, the units done and the units in all.
"""
