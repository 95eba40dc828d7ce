"""One-step temporal-difference methods (Sutton & Barto, chapter 6)."""
