"""An adapter for each family of environments. Nothing else touches what is private to Gymnasium."""
