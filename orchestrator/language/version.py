"""The version of Puppet whose language orch implements."""

LANGUAGE_VERSION = "7.23.0"
