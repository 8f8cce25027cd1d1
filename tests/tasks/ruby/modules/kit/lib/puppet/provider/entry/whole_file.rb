# Reads the file once and writes all of it from memory, as many public providers do.
Puppet::Type.type(:entry).provide(:whole_file) do
  commands entryctl: '/usr/local/bin/entryctl'
  mk_resource_methods

  def self.table
    @table ||= entryctl('list').lines(chomp: true).to_h { |line| line.split('=', 2) }
  end

  def self.instances
    table.map { |name, value| new(name: name, value: value, ensure: :present) }
  end

  def self.prefetch(resources)
    instances.each { |found| resources[found.name]&.provider = found }
  end

  def exists?
    @property_hash[:ensure] == :present
  end

  def create
    @property_hash = { ensure: :present, value: resource[:value] }
  end

  def destroy
    @property_hash.clear
  end

  def flush
    raise "cannot store #{value}" if value.to_s.start_with?('bad')

    exists? ? self.class.table[resource[:name]] = value : self.class.table.delete(resource[:name])
    File.write('/srv/t/entries', self.class.table.map { |pair| "#{pair.join('=')}\n" }.join)
  end
end
