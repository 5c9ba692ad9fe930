"""Before a run: the preview of a plan, and having a model write one."""
