"""The page and the HTTP API: check, call the API, reply."""

LOOPBACK, DEFAULT_PORT = "127.0.0.1", 8000
