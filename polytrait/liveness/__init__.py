"""Telling live fingers from fakes, by their texture."""
