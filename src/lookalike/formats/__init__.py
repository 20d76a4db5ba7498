"""Readers of images, stacks and judgements."""
