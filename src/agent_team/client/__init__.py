"""Reading Claude Code's own files: transcripts, settings and task lists."""
