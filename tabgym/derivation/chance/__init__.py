"""Every way that an environment's random draws can fall, and the replay of them."""
