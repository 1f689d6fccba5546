"""Wire models, schemas and pure rules for each protocol. No I/O."""
