"""Write LLVM instructions that do to numbers and arrays what Python and NumPy do."""
