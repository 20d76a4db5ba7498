"""Methods for characters and symbols."""
