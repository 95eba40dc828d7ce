"""Plumbing that every layer shares: checks, files, tables, displays, progress and randomness."""
