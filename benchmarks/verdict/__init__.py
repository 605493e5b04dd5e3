"""Measures the verdict on simulated research histories with a known truth."""
