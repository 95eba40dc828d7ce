"""What an experiment measured: its tables, its scores over environments, and its file."""
