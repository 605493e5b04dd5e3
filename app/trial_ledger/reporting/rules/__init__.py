"""López de Prado's six rules of sound backtesting, the holdout, and selections against their live returns."""
