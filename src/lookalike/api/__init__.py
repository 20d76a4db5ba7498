"""The public functions. `lookalike` exports them."""
