"""One kernel for each family of models. `protocol` says what the driver asks of them."""
