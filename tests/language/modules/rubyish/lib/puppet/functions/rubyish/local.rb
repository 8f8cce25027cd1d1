Puppet::Functions.create_function(:'rubyish::local', Puppet::Functions::InternalFunction) do
  dispatch :local do
    scope_param
    param 'String', :name
  end

  def local(scope, name)
    scope[name]
  end
end
