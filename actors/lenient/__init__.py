"""From what a model wrote to what it meant. Nothing here waits or has an effect."""
