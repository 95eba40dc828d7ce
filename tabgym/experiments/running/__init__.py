"""Carry out and measure batches of runs, here or in other processes."""
