Puppet::Functions.create_function(:'kit::read') do
  def read(path, hidden = false)
    text = File.read(path).chomp
    hidden ? Puppet::Pops::Types::PSensitiveType::Sensitive.new(text) : text
  end
end
