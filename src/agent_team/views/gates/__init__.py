"""What each kind of gate says. `gate_text` fits it to the client."""
