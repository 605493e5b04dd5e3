"""The trial-ledger command."""
