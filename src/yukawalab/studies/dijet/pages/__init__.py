"""The report of a dijet study."""
