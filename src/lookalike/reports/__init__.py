"""Pictures, plots and self-contained HTML reports."""
