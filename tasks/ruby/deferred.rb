module Orch
  # Values in the form of Puppet's catalogs, and the Deferred calls in them.
  module Deferred
    Sensitive = Puppet::Pops::Types::PSensitiveType::Sensitive

    class << self
      def within?(data)
        case data
        when Hash then data['__ptype'] == 'Deferred' || within?(data.values)
        when Array then data.any? { |item| within?(item) }
        else false
        end
      end

      def value_of(data)
        return data.map { |item| value_of(item) } if data.is_a?(Array)
        return data unless data.is_a?(Hash)

        case data['__ptype']
        when nil then data.transform_values { |item| value_of(item) }
        when 'Deferred' then remembered(result_of(data['name'], value_of(data.fetch('arguments', []))))
        when 'Sensitive' then Sensitive.new(value_of(data['__pvalue']))
        when 'Hash' then value_of(data['__pvalue']).each_slice(2).to_h
        else Puppet::Pops::Serialization::FromDataConverter.convert(data)
        end
      end

      # For an attribute of a built-in type.
      def call(data)
        @saw_secret = false
        value = value_of(data)
        is_sensitive = value.is_a?(Sensitive) || @saw_secret
        value = value.unwrap while value.is_a?(Sensitive)
        value = value.binary_buffer if value.respond_to?(:binary_buffer)
        raise Puppet::Error, 'its Deferred value is not UTF-8 text' if value.is_a?(String) && Plain.text(value).b != value.b

        { value: value, is_sensitive: is_sensitive }
      end

      private

      def result_of(name, arguments)
        return arguments.empty? ? facts : facts.dig(*arguments) if name == '$facts'

        compiler = Puppet::Parser::ScriptCompiler.new(Puppet.lookup(:current_environment), Puppet[:certname], true)
        compiler.compile do
          compiler.topscope.set_facts(facts)
          return compiler.topscope.call_function(name, arguments)
        end
      end

      def facts
        JSON.parse(JSON.generate(Facts.given.compact))
      end

      def remembered(value)
        case value
        when Hash then remembered(value.values)
        when Array then value.each { |item| remembered(item) }
        when Sensitive
          @saw_secret = true
          Logs.keep_secret(value)
        end
        value
      end
    end
  end
end
