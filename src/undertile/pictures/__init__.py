"""Pictures of levels and models."""
