"""What stories share: character cards, world books, personas, presets and writing styles."""
