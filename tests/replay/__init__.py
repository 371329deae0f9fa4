"""A plain NumPy replay of docs/mathematics.md that shares no code with the engine."""
