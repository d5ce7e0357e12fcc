"""The CP phase of the coupling to taus."""
