"""A static model of a Python project: its modules, their scopes, and what each name means."""
