module Puppet::Parser::Functions
  newfunction(:'rubyish::beside', type: :rvalue) { |arguments| arguments.reverse }

  newfunction(:rubyish_old, type: :rvalue, arity: -2) do |arguments|
    raise Puppet::ParseError, 'no thanks' if arguments == ['refuse']
    return [arguments.inspect, lookupvar('word'), function_versioncmp(%w[1.10 1.9]), :undef, call_function('rubyish::beside', [1, 2])]
  end
end
