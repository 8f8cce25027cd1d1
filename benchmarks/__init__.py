"""Times orch and its peers side by side on lab hosts. See docs/performance.md."""
