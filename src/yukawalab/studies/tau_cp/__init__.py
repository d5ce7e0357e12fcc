"""The CP mixing angle in H → ττ."""
