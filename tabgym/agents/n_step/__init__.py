"""Methods that look n steps ahead (Sutton & Barto, chapter 7)."""
