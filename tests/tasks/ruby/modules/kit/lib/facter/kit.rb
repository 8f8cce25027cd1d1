require 'net/http'

note = ->(name) { File.write('/srv/t/resolved', "#{name}\n", mode: 'a') }

Facter.add(:kit_family) do
  confine kernel: 'Linux'
  setcode { note.call('kit_family') && "#{Facter.value(:os)['family']} family" }
end
Facter.add(:kit_none) { setcode { nil } }
Facter.add(:kit_unread) { setcode { note.call('kit_unread') && 'unread' } }
Facter.add(:kit_broken) { setcode { raise 'out of order' } }
Facter.add(:kit_cloud) { setcode { Facter.value(:ec2_metadata) || 'no cloud' } }
Facter.add(:kit_instance) { setcode { Net::HTTP.get(URI('http://169.254.169.254/id')) rescue nil } }
Facter.add(:timezone) { has_weight(100) && setcode { 'Kit Time' } }
(1..9).each { |number| Facter.add("kit_link_#{number}") { setcode { number + 1 } } }
Facter.add(:kit_folders) { setcode { [Puppet[:vardir], Puppet[:environmentpath]] } }
