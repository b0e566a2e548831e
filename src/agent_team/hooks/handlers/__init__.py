"""One file an event of the client's: its payload in, a call to the engine, and a reply out."""
