"""What an agent shows of itself: to grading and the window, in a notebook, and as a table."""
