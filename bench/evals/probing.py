"""What a scenario's probes give. This file's text becomes part of a hidden test."""

import ast


def outcomes(probes):
    names, found = {}, {}
    for statement in ast.parse(probes).body:
        code = ast.unparse(statement)
        if not isinstance(statement, ast.Expr):
            exec(code, names)
            continue
        try:
            found[code] = repr(eval(code, names))
        except Exception as error:
            found[code] = f"raises {type(error).__name__}"
    return found
