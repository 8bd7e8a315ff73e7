"""The models: frozen values that say what is wanted."""
