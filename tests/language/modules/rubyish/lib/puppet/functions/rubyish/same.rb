Puppet::Functions.create_function(:'rubyish::same') do
  def same(value)
    value
  end
end
