"""A reader for each file format, and the writers of rows."""
