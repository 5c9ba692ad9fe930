"""One group's work: the reader, the editor and the validator."""
