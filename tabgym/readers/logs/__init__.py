"""Read logged steps, put them in order, and estimate a model from them."""
