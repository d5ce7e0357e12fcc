"""The integral over the unseen neutrinos."""
