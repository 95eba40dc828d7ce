"""What is maximised. A criterion owns the stopping rule and the bound on the error."""
