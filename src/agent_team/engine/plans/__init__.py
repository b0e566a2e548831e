"""Reading and checking the lead's plan."""
