"""The measured figures of docs/results.md. Run with `make bench`."""
