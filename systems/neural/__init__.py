"""The encoder, alignment and training layer that the neural systems share. Only `options` loads no torch."""
