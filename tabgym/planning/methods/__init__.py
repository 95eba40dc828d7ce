"""The methods of Sutton & Barto, each as the book gives it."""
