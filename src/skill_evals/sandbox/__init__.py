"""Confines the commands of a trial. Start in `sandbox.py`.

In the run, `reach.py` and `syscalls.py` work out a `Policy`, and `self_test.py` shows that it holds.
For each command, `start.py` runs `launch.py`, which applies it with `linux.py` and `tracer.py`, or with `macos.py`.
"""
