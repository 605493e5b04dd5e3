"""One module for each backtester or optimiser."""
