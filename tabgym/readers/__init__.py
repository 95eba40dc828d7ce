"""Turn what users have into models: arrays, functions, tables and logs."""
