"""The training loop and its two engines, evaluation, grading and checking."""
