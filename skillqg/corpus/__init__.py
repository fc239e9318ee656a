"""Users' files to clean passages."""
