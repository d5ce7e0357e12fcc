"""The analyses: their variables, stages and report pages."""
