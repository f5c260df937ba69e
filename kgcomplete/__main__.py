"""`python -m kgcomplete`, which is how torchrun starts a module."""

from importlib import import_module

if __name__ == "__main__":
    import_module("kgcomplete.cli.main").main()
