"""Submission files: finding runs in them, checking them, and making them."""
