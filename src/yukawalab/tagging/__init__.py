"""The jet tagger: its inputs, its training and its performance."""
