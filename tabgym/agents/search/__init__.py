"""Planning at decision time, on a model that the agent is given."""
