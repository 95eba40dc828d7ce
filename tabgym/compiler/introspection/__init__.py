"""Questions about Python code: what its bytecode does, and whose it is."""
