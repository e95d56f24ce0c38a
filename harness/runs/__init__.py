"""Running systems: from names and settings to jobs, and from their output to records."""
