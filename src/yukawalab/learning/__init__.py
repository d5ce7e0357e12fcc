"""Models, the training loop and model files."""
