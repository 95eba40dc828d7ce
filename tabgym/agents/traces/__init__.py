"""The λ-return and eligibility traces (Sutton & Barto, chapter 12)."""
