"""What `accelerate launch` tells a process, for code that must not wait for torch to load."""

import os


def is_first_rank() -> bool:
    """Whether this is the only process, or the one that speaks and writes."""
    return os.environ.get("RANK", "0") == "0"


def world_size() -> int:
    """How many processes there are."""
    return int(os.environ.get("WORLD_SIZE", "1"))
