"""One module a resource type, each with a callable `provider(resource, host)`."""
