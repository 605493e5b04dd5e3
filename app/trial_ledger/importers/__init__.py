"""Files into trials: bytes, then a grid of cells, then a table, then its layout's trials."""

from trial_ledger.importers.reader import ImportedFile, read_trials

__all__ = ["ImportedFile", "read_trials"]
