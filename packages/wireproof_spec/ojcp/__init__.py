"""The Open Job Context Protocol, version 0.3: schemas, validators, pure rules and their fixtures."""
