"""The public functions. Each checks its arguments, and hands a `Job` to `execute`."""
