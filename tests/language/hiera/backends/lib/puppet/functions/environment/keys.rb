Puppet::Functions.create_function(:'environment::keys') do
  def keys(key, options, _context)
    throw :no_such_key unless key == 'own_ruby'
    options
  end
end
