"""Methods that choose or fuse others."""
