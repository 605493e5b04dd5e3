"""Files into trials."""
