"""Methods with linear function approximation (Sutton & Barto, chapters 9 and 10)."""
