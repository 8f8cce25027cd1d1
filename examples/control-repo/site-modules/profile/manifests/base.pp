# What every host has.
class profile::base (String[1] $contact) {
  file { '/etc/motd':
    content => epp('profile/motd.epp', { 'contact' => $contact }),
  }
}
