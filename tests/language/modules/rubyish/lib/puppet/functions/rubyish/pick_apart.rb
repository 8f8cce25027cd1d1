require 'puppet_x/rubyish/shout'

Puppet::Functions.create_function(:'rubyish::pick_apart') do
  local_types do
    type 'Tree = Array[Variant[Integer, Tree]]'
  end

  dispatch :text do
    param 'String', :text
    optional_param 'Integer', :times
    return_type 'String'
  end

  dispatch :tree do
    param 'Tree', :tree
    repeated_param 'Any', :rest
  end

  dispatch :pairs do
    param 'Hash', :pairs
    block_param
  end

  dispatch :secret do
    param 'Sensitive[String]', :secret
  end

  def text(text, times = 1)
    PuppetX::Rubyish.shout(text) * times
  end

  def tree(tree, *rest)
    [call_function('join', tree.flatten, '-'), rest, closure_scope['facts']['kernel']]
  end

  def pairs(pairs, &block)
    call_function('map', pairs) { |key, value| block.arity == 1 ? yield([key, value]) : yield(key, value) }
  end

  def secret(secret)
    Puppet::Pops::Types::PSensitiveType::Sensitive.new(secret.unwrap.reverse)
  end
end
