"""One module per DVC stage.

`run()` does the stage's work. Where that work can be listed beforehand, `jobs()` lists it, both for `run()`
and for `fakeline status`.
"""
