"""Methods on one vector an image."""
