Puppet::Functions.create_function(:'store::remember') do
  def remember(context)
    context.cache('from_ruby', 7)
  end
end
