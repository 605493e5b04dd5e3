"""The statistics behind the rules of sound backtesting."""
