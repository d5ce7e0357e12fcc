"""Multichannel phase space: a channel for each kind of diagram, with a grid that adapts."""
