"""The only code that knows SQL or a dialect."""
