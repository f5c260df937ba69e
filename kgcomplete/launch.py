"""What `torchrun` tells a worker about itself. Outside it, there is one worker."""

import os


def _setting(name: str, alone: int) -> int:
    return int(os.environ[name]) if "TORCHELASTIC_RUN_ID" in os.environ else alone


def workers() -> int:
    return _setting("WORLD_SIZE", 1)


def is_leader() -> bool:
    """Only the leader uses the database and the state folder."""
    return _setting("RANK", 0) == 0
