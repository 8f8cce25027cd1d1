require 'puppet/parameter/boolean'

Puppet::Type.newtype(:rubyish_port) do
  ensurable

  def self.title_patterns
    [[%r{\A(\d+)/(tcp|udp)?\z}, [[:port], [:protocol]]], [/\A([a-z]+)\z/, [[:port, proc { |text| text.upcase }]]]]
  end

  newparam(:port, namevar: true)
  newparam(:protocol) { isnamevar }
  newparam(:force, boolean: true, parent: Puppet::Parameter::Boolean) { defaultto false }
  %w[in out].each { |way| newproperty("#{way}_limit") { newvalues(/\d+/) } }
end
