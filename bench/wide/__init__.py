"""The wide benchmark. `python -m wide --help`, in bench/, says how to run it."""
