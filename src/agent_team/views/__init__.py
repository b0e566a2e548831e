"""What people read about a run. Standard library only."""
