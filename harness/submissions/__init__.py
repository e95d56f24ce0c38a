"""Submissions: their layouts, and validating and scoring the runs in them. A new layout subclasses `Layout`."""

from harness.submissions.base import Layout, Part, Submission
from harness.submissions.run_files import RunFiles

__all__ = ["Layout", "Part", "RunFiles", "Submission"]
