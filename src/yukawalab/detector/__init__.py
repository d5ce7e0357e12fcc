"""Fast simulations of detectors."""
