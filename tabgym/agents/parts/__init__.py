"""What learning rules are made of: values, policies, traces, memories and models."""
