"""Values as text: interpolation, `String()`, `sprintf`, `strftime` and YAML."""
