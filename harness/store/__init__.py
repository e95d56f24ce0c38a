"""All that touches the user's disk: safe writing, models, records and their history."""
