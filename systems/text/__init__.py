"""Words, sentences and tags: the view of a document that the systems share."""
