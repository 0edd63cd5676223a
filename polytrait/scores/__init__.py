"""Score files and error rates."""

DEFAULT_FPIR = 0.001
