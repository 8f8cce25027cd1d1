Puppet::Functions.create_function(:'store::keys') do
  dispatch :keys do
    param 'Variant[String, Numeric]', :key
    param 'Hash', :options
    param 'Puppet::LookupContext', :context
  end

  def keys(key, options, context)
    case key
    when 'options' then options
    when 'merged' then [options['uri']]
    when 'second' then options['uri'].include?('two') ? 'two' : context.not_found
    when 'nothing' then nil
    when 'raw' then '%{facts.kernel}'
    when 'text' then context.interpolate({ '%{facts.kernel}' => ["%{lookup('plain')}", "%{lookup('second')}"] })
    when 'loop' then context.interpolate("%{lookup('loop')}")
    when /\Acount/ then context.cache(:calls, (context.cached_value(:calls) || []) + [Object.new]).size
    when 'entries' then entries(context)
    when 'who', 'store::who' then [context.environment_name.to_s, context.module_name]
    when 'secret' then Puppet::Pops::Types::PSensitiveType::Sensitive.new('hidden')
    when 'rescued' then rescued(context)
    when 'in_block' then call_function('each', [1]) { |_| context.not_found }
    when 'broken' then raise Puppet::DataBinding::LookupError, 'on purpose'
    when 'object' then Object.new
    else context.not_found
    end
  end

  def entries(context)
    context.cache_all('a' => 1, nil => 2)
    seen = []
    context.cached_entries { |key, value| seen << [value, key] }
    [seen, context.cache_has_key(nil), context.cache_has_key('b')]
  end

  def rescued(context)
    context.not_found
  rescue Exception
    'rescued'
  end
end
