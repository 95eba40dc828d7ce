"""Policies in every form: as tables, by label, as decisions to follow, and the rule for ties."""
