"""The ledger's rules, written once for every interface."""
