"""Follow a function's bytecode, and that of all it calls, to make one LLVM function."""
