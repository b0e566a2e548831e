"""What the engine sees for itself: check results, the diff and the proof."""
