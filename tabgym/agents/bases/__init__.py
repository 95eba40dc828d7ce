"""The classes that algorithms extend. `Agent` is at the bottom of them all."""
