"""The dialogue with the lead: what it is told, and which of its calls go through."""
