"""The Python names of version 1.0.0, served from today's code. Nothing else in the package depends on this folder.

`tests/test_released_names.py` fails when a change breaks one of them. What to do depends on the change:

- A module or a name moved or was renamed: add a row to `table.py`.
- A flag became keyword-only: add a row to `flags.py`.
- A method, field or parameter was renamed: add a row to `aliases.py`.
- A function or class was reshaped: give the new one another name or module, write an adapter with the old shape in
  `adapters/`, and point a row of `table.py` at it. An adapter translates and delegates; it decides nothing itself.
- A class that today's code hands out lost a member: write that member on an adapter, and lend it in `aliases.py`.
"""
