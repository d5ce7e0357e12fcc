"""The report of a study of the couplings."""
