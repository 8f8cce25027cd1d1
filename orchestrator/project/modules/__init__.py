"""Installing the modules that a Puppetfile, or `modules:` in bolt-project.yaml, lists."""
