name: networkx-green
tests: .venv/bin/python -m pytest -q networkx
steps:
  - {type: rename, symbol: networkx.utils.decorators.not_implemented_for, to: unsupported_for}
  - {type: rename, symbol: networkx.algorithms.dag.topological_sort, to: topological_order}
  - {type: move, module: networkx.algorithms.flow.utils, to: networkx.algorithms.flow.residual}
  - {type: rewrite, pattern: float("inf"), to: math.inf, imports: [import math], paths: [networkx]}
  - {type: signature, symbol: networkx.readwrite.sparse6._generate_sparse6_bytes, remove: nodes}
