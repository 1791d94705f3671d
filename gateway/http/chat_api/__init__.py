"""`/v1`: OpenAI's chat completions and list of models, where a model is a bot."""
