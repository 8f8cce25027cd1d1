Puppet::Type.newtype(:brood) do
  @doc = 'Generates resources. Each is a list of its type, its title and its attributes.'

  newparam(:name, namevar: true)
  newparam(:early) { munge { |list| { list: list } } }
  newparam(:late) { munge { |list| { list: list } } }
  newparam(:only_if)

  def generate
    self[:only_if] && !File.exist?(self[:only_if]) ? [] : made(:early)
  end

  def eval_generate
    made(:late)
  end

  def made(name)
    (self[name] ? self[name][:list] : []).map do |type, title, attributes|
      Puppet::Type.type(type).new(title: title, **attributes.transform_keys(&:to_sym))
    end
  end
end
