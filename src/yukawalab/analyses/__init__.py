"""The analyses: their variables, stages and reports."""
