"""The agent loop, its tools, and the blocks protocol for models that cannot call tools."""
