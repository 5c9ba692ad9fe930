# The second step is wrong in two of its directories, which pass the result to next().
name: networkx-culprit
tests: .venv/bin/python -m pytest -q networkx
steps:
  - {type: rewrite, pattern: float("inf"), to: math.inf, imports: [import math], paths: [networkx]}
  - type: rewrite
    pattern: $G.neighbors($N)
    to: $G[$N]
    paths: [networkx/algorithms, networkx/generators, networkx/readwrite]
