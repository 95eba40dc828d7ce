"""What can lead to what in a model, whatever the rewards."""
