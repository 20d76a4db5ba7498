"""The means of finding the places where a query appears on pages."""
