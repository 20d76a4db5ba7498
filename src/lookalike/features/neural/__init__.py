"""Vectors from pretrained networks."""
