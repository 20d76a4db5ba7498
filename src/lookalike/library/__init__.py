"""People's data: what they voted and decided. Unlike an index, it cannot be made again."""
