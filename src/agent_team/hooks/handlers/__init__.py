"""One module for each kind of hook event. A handler reads the payload, calls the engine and returns a reply."""
