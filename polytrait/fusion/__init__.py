"""The fusion workbench: every method behind `fit` and `fuse`. It knows scores only."""

DEFAULT_METHOD = "adaptive-llr"
DEFAULT_FOLDS = 5
EVERY_METHOD = "all"
