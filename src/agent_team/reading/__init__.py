"""What `render` and `validate` share: YAML with line numbers, schemas, the client's names, and diagnostics."""
