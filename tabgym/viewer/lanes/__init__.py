"""A lane is one agent or one solver, as the window sees it."""
