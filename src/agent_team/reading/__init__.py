"""What `render` and `validate` share: YAML with its lines, schemas, the client's names, and findings."""
