"""Tasks: their files, their corpora and their splits."""
