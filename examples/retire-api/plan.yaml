name: Retire the old array API
tests:
  # The project's own options also run its notebooks.
  command: python -m pytest -q -o addopts= ipydatawidgets
  known_failures: ipydatawidgets/tests/test_ndarray_trait.py::test_dtype_coerce
steps:
  - id: python-name
    type: rename
    symbol: ipydatawidgets.get_union_array
    to: unwrap_array
    shim: true

  - id: typescript-name
    type: rename
    symbol: packages/serializers/src/common.ts::getArray
    to: unwrapArray

  - id: set-aside
    type: move
    symbol: ipydatawidgets.ConstrainedNDArrayWidget
    to: ipydatawidgets.ndarray.deprecated

  - id: plain-super
    type: rewrite
    pattern: super($CLASS, self)
    to: super()

  - id: reshape
    type: task
    prompt: Assigning to an array's shape is deprecated. Use reshape instead.
    where: $ARRAY.shape = $SHAPE
    agent: python editor.py  # Scripted. Without this line, your model makes the edit.
