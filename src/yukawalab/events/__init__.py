"""The event model, and readers and writers of event files."""
