class { 'postgresql::globals': version => '15', manage_package_repo => $facts["os"]["family"] == "Debian" }
include postgresql::client, postgresql::lib::python
