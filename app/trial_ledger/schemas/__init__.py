"""The models of the REST API, which Python callers get too."""
