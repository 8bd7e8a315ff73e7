"""The public verbs. Each checks its arguments, opens a backend, and hands it one frozen plan."""
