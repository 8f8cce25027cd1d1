Puppet::Type.newtype(:trouble) do
  @doc = 'Runs Ruby code while it generates, while it is read, and while it is changed.'

  newparam(:name, namevar: true)
  newparam(:generating)
  newparam(:reading)
  newparam(:about)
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

  def generate
    eval(self[:generating].to_s) || []
  end
end
