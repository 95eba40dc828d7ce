"""Methods that plan with a model which they learn (Sutton & Barto, chapter 8)."""
