node /^web/ {
  include role::web
}

node default {
  include profile::base
}
