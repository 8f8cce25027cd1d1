Puppet::Type.newtype(:record) do
  @doc = 'A line in a file, by default /srv/t/records.'

  ensurable { defaultvalues; defaultto :present }
  newparam(:name, namevar: true)
  newproperty(:target) { defaultto '/srv/t/records' }
  newproperty(:password)
end
