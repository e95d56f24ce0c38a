"""From a kept model and a hospital's notes to a table of results."""
