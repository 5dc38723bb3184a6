"""Counts, as every message and page words them."""


def counted(count: int, thing: str, things: str = "") -> str:
    """`counted(1, "trial")` is "1 trial", and `counted(2, "mouse", "mice")` is "2 mice"."""
    return f"{count:,} {thing if count == 1 else things or thing + 's'}"
