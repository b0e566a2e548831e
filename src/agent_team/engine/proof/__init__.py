"""Running old and new code against old and new tests ("crossing" them), in a copy. This knows nothing of runs."""
