"""A scripted model behind the APIs of OpenAI, Anthropic and Gemini. It sees what a host gives its model."""
