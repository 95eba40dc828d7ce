"""Keep finished runs on disk, and tell whether a folder is of the same experiment."""
