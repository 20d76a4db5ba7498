"""Methods on local features and colour."""
