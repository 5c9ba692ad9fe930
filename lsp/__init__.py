"""What a name means: language servers, symbol lookup, rename, move and signature.

Each line imports only from those below it.

    refactor, lookup          the two ways in
    rename, signature, move   a step each
    uses                      whether an occurrence of a name means the symbol
    servers                   the language servers
    python                    scopes, imports, classes and plain types; edits to syntax
    text                      offsets and patches
"""
