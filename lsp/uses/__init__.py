"""For each place where a symbol's name is written: does it mean that symbol?"""
