"""A report as text, HTML and plots."""
