"""Tables of judgements, labels and groups, and what we write."""
