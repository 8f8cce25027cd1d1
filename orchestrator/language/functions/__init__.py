"""The built-in functions, one family to a module. `registry` says how to declare one."""
