"""Try every action in every state, check the result, and turn it into a model."""
