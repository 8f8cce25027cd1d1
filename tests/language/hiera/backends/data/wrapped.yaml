wrapped: "%{lookup('plain')}"
