"""What a name means: language servers, symbol lookup, rename, move and signature."""
