"""What `check_agent` looks for."""
