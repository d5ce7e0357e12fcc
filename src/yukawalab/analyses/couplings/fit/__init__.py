"""From scored events to yields and couplings."""
