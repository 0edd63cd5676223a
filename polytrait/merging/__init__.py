"""Fusion of pictures, before anything is extracted from them."""
