"""From estimated coefficients to the mixing angle."""
