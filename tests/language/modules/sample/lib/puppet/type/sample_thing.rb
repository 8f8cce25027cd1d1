Puppet::Type.newtype(:sample_thing) do
  newparam(:key) do
    isnamevar
  end
  newparam(:anything)
end
