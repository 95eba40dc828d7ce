"""How a world's states are laid out, for the window, the figures and the printed grid alike."""
