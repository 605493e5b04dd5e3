"""Records every backtest and says whether the best one beats luck."""
