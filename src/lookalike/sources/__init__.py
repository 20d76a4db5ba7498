"""Where images and tables come from: roots, the walk, and the readers."""
