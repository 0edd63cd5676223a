"""Combining the traits' scores into one answer."""
