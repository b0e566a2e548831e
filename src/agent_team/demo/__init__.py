"""A scripted run through the real engine, for trying the plugin with no model. Standard library only."""
