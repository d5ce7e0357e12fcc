"""A channel for each way in which the Higgs boson is tagged."""
