"""The method of arXiv:2202.02534."""
