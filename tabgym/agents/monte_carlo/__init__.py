"""Methods that learn from whole episodes (Sutton & Barto, chapter 5)."""
