"""Control for the long-run reward a step, with no discount."""
