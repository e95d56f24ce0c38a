"""Times relboard's features. Run `python -m benchmarks --help`."""
