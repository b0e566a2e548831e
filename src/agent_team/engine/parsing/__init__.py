"""Finding JSON in a model's text, and holding it to a schema."""
