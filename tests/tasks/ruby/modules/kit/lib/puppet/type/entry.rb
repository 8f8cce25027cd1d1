Puppet::Type.newtype(:entry) do
  @doc = 'A line NAME=VALUE in /srv/t/entries. The title may be NAME=VALUE too.'

  ensurable { defaultvalues; defaultto :present }
  newparam(:name, namevar: true) { validate { |name| raise ArgumentError, 'no spaces, please' if name.include?(' ') } }
  newproperty(:value)
  newparam(:after_file)
  newparam(:tells)
  autorequire(:file) { self[:after_file] }
  autonotify(:exec) { self[:tells] || ('purged' if purging?) }

  def self.title_patterns
    [[/\A([^=]+)=(.*)\z/m, [[:name], [:value]]], [/\A(.*)\z/m, [[:name]]]]
  end

  def refresh
    raise 'not now' if File.exist?('/srv/t/busy')

    File.write('/srv/t/refreshed', "#{self[:name]}\n", mode: 'a')
  end
end
