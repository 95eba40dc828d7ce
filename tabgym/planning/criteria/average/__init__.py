"""The long-run average reward (Puterman, chapters 8 and 9; Sutton & Barto, §10.3).

An ending restarts the episode, so that every problem goes on for ever.
"""
