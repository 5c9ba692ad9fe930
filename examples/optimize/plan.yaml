name: Encode faster
steps:
  - id: speed
    type: optimize
    paths: [qrcode/base.py, qrcode/main.py, qrcode/util.py]
    split: file
    benchmark: python bench.py
    attempts: 1
    agent: python editor.py  # Scripted. Without this line, your model makes the edits.
