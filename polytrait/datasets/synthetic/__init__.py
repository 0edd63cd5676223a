"""Seeded drawings of all nine traits. They show nobody."""
