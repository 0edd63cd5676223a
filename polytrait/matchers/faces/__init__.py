"""Faces: a pretrained network where weights are at hand, and gradient histograms where none are."""
