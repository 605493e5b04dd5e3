"""Statistics on arrays: NumPy and SciPy, no I/O."""
