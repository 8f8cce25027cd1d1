"""The built-in resource types. Each module lists those that it defines in `TYPES`."""
