"""Recipes, and the jobs that run them: train, identify, evaluate, reproduce."""

# Here, so that the command line can show them without loading the science.
DEFAULT_RECIPE = "standard"
DEFAULT_TOP = 5
DEMO_FOLDER = "polytrait-demo"
