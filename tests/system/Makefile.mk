# One line a script.
