"""The teammates tier: named agents that outlive their turns and can message each other."""
