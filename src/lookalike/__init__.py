"""Find images by example, and rank them."""
