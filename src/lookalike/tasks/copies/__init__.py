"""The steps of `tasks.duplicates`: candidates, the verdict on a pair, and groups."""
