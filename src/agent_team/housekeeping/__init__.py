"""Looking after the machine and the project between runs: doctor, cleanup and undo. Standard library only."""
