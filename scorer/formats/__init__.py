"""One reader for each format. A reader returns what the author meant, and the problems on the way."""
