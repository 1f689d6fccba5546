"""What Wireproof does to a runtime. A scenario acts and records; it never judges."""
