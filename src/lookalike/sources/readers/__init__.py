"""Files to pixels or arrays."""
