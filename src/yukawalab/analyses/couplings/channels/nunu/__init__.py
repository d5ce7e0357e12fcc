"""The channel with two jets and missing energy."""
