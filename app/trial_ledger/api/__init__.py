"""Thin FastAPI routes over the services."""
