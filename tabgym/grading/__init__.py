"""Exact grades, and checks of an agent for the classic mistakes."""
