require 'puppet/resource_api/simple_provider'

class Puppet::Provider::Marker::Marker < Puppet::ResourceApi::SimpleProvider
  def get(_context)
    Dir.glob('/srv/t/markers/*').map { |path| { name: File.basename(path), ensure: 'present', text: File.read(path) } }
  end

  def create(_context, name, should)
    File.write("/srv/t/markers/#{name}", should[:text])
  end
  alias update create

  def delete(_context, name)
    File.delete("/srv/t/markers/#{name}")
  end
end
