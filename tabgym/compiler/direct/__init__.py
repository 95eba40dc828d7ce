"""Call a short function in machine code, straight from Python, with nothing bound in between."""
