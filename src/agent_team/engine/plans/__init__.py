"""Reading and checking what models write: plans and reports."""
