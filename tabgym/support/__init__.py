"""Plumbing that every layer shares: argument checks, files, random streams and users' code."""
