"""A run at work: checks, evidence, briefs and answers."""
