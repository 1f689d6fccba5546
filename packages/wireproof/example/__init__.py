"""A reference provider as a project of its own, which needs Wireproof only for its test."""
