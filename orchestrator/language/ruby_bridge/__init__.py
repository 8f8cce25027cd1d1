"""Runs ERB templates and the Ruby of modules in the controller's Ruby, without Puppet."""
