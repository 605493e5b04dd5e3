"""Entries, their hashes and signatures: no I/O."""
