"""The workflow: plans, the ledger, the next step, briefs, checks and git. Standard library only."""
