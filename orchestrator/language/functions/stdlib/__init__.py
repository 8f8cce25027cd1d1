"""The functions of puppetlabs-stdlib, one family to a module."""
