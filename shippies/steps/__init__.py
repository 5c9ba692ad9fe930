"""Steps that turn a tree into a change with no model."""
