app::fallback: default
app::users: {never: {}}
