"""Find an environment's state, save and restore it, and tell it from bookkeeping."""
