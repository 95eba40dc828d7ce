"""The algorithms as Sutton & Barto print them, with dense tables and plain loops.

Each box takes recorded episodes and the agent's options, and yields its table after each episode.
The book has no time-outs, so those follow "The rules of an episode" in docs/algorithms.md.
"""
