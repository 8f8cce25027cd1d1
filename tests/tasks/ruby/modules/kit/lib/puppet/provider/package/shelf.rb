require 'puppet/provider/package'

Puppet::Type.type(:package).provide(:shelf, parent: Puppet::Provider::Package) do
  def self.instances
    []
  end

  def query
    { ensure: '1' } if File.exist?("/srv/t/#{resource[:name]}.shelved")
  end

  def install
    File.write("/srv/t/#{resource[:name]}.shelved", '')
  end
end
