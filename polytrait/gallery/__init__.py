"""The one file that holds the people, their samples and what was fitted on them."""
