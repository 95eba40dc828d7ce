"""The training loop and its two engines."""

__all__: list[str] = []
