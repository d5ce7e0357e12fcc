"""The one schema of events, and their shards on disk."""
