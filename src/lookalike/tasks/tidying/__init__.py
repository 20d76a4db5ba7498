"""Finish a clean-up: set spare files aside, bring them back, and see what on a card is not saved yet."""
