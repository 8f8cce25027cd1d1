profile::base::contact: ops@example.com
