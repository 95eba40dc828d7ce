"""The process in which models are derived, and what crosses to it and back."""
