"""Inline SVG that fills any width while its text keeps its size."""
