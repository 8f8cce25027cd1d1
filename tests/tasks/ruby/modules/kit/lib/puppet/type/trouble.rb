Puppet::Type.newtype(:trouble) do
  @doc = 'Runs Ruby code while it is read, and while it is changed.'

  newparam(:name, namevar: true)
  newparam(:reading)
  newproperty(:changing) do
    defaultto 'nil'

    def retrieve
      eval(resource[:reading].to_s)
      :pending
    end

    def sync
      eval(should)
    end
  end
end
