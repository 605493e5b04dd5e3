"""The Python client: Ledger, its spool and its transports."""
