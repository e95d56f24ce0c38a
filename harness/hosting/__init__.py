"""Hosting a task: the starter kit for its participants, and the bundle for Codabench."""
