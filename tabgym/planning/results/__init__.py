"""What solving and evaluating return."""
