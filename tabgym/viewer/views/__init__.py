"""Draw a session: its lanes, charts and controls."""
