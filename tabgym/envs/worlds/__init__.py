"""One world, or family of worlds, to a file. Each loads when `gym.make` first asks for it."""
