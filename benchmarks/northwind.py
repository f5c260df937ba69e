"""Northwind through `init` and `sync`. Usage: DIR properties|nodes"""

import sys

from property_graphs import load_northwind, server

import kgcomplete

with server() as (driver, scratch):
    load_northwind(driver, sys.argv[2], sys.argv[1])
    print(kgcomplete.init(driver, out=scratch / "kgcomplete.toml").toml)
    settings = kgcomplete.Settings.read(scratch / "kgcomplete.toml")
    synced = kgcomplete.sync(driver, settings, state=scratch / "state")
    print(synced.quality.to_string(), *synced.notes, synced.written, sep="\n")
    print(*synced.suggestions["text"][:10], sep="\n")
