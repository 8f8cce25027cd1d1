include apt
class { 'apt::backports': location => 'https://apt.example.com', key => 'A1BD8E9D78F7FE5C3E65D8AF8B48AD6246925553' }
apt::key { 'vendor': id => '6F6B15509CF8E59E6E469F327F438280EF8D349F', source => 'https://apt.example.com/key' }
