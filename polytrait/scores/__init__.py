"""Error rates."""

DEFAULT_FPIR = 0.001
