# The insides of Puppet's evaluator that stdlib's functions reach for.

module Puppet
  module Pops
    module Evaluator
      module Runtime3ResourceSupport
        # Its callers compare the result with a resource's type, or pass it to `findresource`.
        def self.find_resource_type_or_class(_scope, name)
          name.to_s.delete_prefix('::').split('::').map(&:capitalize).join('::')
        end
      end
    end

    module Serialization
      module ToDataConverter
        def self.convert(value, _options = nil)
          Orch::Channel.ask('rich_data', value)
        end
      end
    end

    module Types
      module Iterable
        def self.asserted_iterable(_caller, value, _infer = false)
          items = value.is_a?(Hash) ? value.to_a : Orch::Channel.ask('items', value)
          items.each.tap { |iterator| iterator.define_singleton_method(:hash_style?) { value.is_a?(Hash) } }
        end
      end

      class TypeMismatchDescriber
        def self.singleton
          new
        end

        def describe_mismatch(subject, expected, actual)
          "#{subject} expects a value of type #{expected}, got #{actual}"
        end
      end
    end
  end

  module Util
    # Functions such as `validate_cmd` run a program where the catalog is compiled.
    module Execution
      class ProcessOutput < String
        attr_accessor :exitstatus
      end

      def self.execute(command, options = { failonfail: true, combine: true })
        require 'open3'
        words = command.is_a?(Array) ? command.flatten.map(&:to_s) : nil
        arguments = words ? [[words.first, words.first], *words.drop(1)] : [command]
        environment = (options[:custom_environment] || {}).to_h { |name, value| [name.to_s, value&.to_s] }
        place = options[:cwd] ? { chdir: options[:cwd] } : {}
        text, status = Open3.public_send(options[:combine] ? :capture2e : :capture2, environment, *arguments, **place)
        if options[:failonfail] && !status.success?
          raise ExecutionFailure, "Execution of '#{[*command].join(' ')}' returned #{status.exitstatus}: #{text.strip}"
        end

        ProcessOutput.new(text).tap { |output| output.exitstatus = status.exitstatus }
      end
    end
  end
end
