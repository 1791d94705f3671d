"""The platforms' adapters, and the actor that runs one for each account."""
