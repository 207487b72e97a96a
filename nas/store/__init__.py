"""What a search or a training leaves on disk."""
