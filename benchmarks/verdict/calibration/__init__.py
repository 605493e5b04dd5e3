"""Fits the network that weighs a search's clues, on searches that are themselves drawn at random."""
