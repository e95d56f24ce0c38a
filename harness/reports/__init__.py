"""One report object, and a renderer for each format."""
