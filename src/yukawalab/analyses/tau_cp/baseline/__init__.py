"""The method of arXiv:1706.07983."""
