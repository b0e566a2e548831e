"""What a run hands over at its end: a commit or a document."""
