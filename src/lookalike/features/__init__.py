"""Images to arrays."""
