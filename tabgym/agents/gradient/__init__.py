"""Policy-gradient methods (Sutton & Barto, §2.8 and chapter 13)."""
