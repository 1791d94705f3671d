"""The `botharness` command. Only `serve` imports the host."""
