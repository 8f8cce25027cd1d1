require 'puppet/provider/parsedfile'

Puppet::Type.type(:record).provide(:parsed, parent: Puppet::Provider::ParsedFile, default_target: '/srv/t/records') do
  record_line :parsed, fields: %w[name password], optional: %w[password]

  def self.header
    ''
  end

  def password=(value)
    raise "the command 'store #{value}' failed"
  end
end
