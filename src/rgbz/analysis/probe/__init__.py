"""What a trained model sees, and whether it uses its depth."""
