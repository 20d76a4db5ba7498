"""The published measures on matrices."""
