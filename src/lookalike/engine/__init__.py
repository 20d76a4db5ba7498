"""Indexing and searching, on threads or on a cluster."""
