name: Run on today's Python
steps:
  - id: abc
    type: task
    phase: fix
    split: none
    prompt: Make the failing tests pass. Python 3.10 removed the old aliases in collections.
    agent: python editor.py  # Scripted. Without this line, your model makes the edit.
