#!/usr/bin/env python3
"""Run `kgcomplete demo` with the arguments given, after fetching what it needs."""

import bootstrap


def main():
    bootstrap.ensure_environment("--no-dev")
    bootstrap.hand_over("kgcomplete", "demo")


if __name__ == "__main__":
    bootstrap.run(main)
