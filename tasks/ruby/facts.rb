require 'facter'

module Orch
  # Modules' facts are resolved by Facter. Core and external facts are those that the runner has gathered.
  module Facts
    Given = Struct.new(:name, :value)
    ASKS_THE_CLOUD = "it asks a cloud's metadata service, which --cloud-facts allows".freeze

    module Answering
      def value(query)
        (found = Facts.find(query)) ? found.value : super
      end

      def fact(query)
        (found = Facts.find(query)) ? (found unless found.value.nil?) : super
      end
    end

    @given = {}

    class << self
      attr_accessor :given

      def install
        Facter.singleton_class.prepend(Answering)
        # The runner has read the external facts, and the agent's cache of facts is not ours.
        Facter::Options[:no_external_facts] = true
        Facter::Options[:cache] = false
      end

      def reload
        Facter.reset
      end

      def find(query)
        name = query.to_s.downcase
        top, *keys = name.split('.')
        return Given.new(name, @given[name]) if @given.key?(name)
        return Given.new(name, keys.reduce(@given[top]) { |value, key| inside(value, key) }) if @given[top]

        Given.new(name, nil) if Cloud.refuses_fact?(top)
      end

      def resolve(names)
        facts = {}
        unavailable = {}
        warnings = []
        wanted = names - ['*']
        wanted |= defined_by_modules - @given.keys if names.include?('*')
        # Facter knows only names in lower case, and one that has a value here is being asked anew.
        wanted.select { |name| name == name.downcase }.each do |name|
          gathered = @given.delete(name)
          facts[name], refused = Cloud.watching { Setup.without_scratch(Facter.value(name)) }
          @given[name] = gathered if gathered && facts[name].nil?
          errors = Logs.take_errors
          warnings.concat(errors.map { |error| "the fact '#{name}': #{error}" })
          # With all of an agent's gems at hand, that file might have loaded.
          cause = refused ? ASKS_THE_CLOUD : errors.find { |error| facts[name].nil? && error.include?('cannot load such file') }
          unavailable[name] = cause if cause
        end
        Logs.take
        { facts: facts.reject { |name, _| unavailable.key?(name) }, unavailable: unavailable, warnings: warnings.uniq }
      end

      private

      def defined_by_modules
        Cloud.watching { LegacyFacter.collection.custom_facts.keys.map(&:to_s) }.first
      end

      def inside(value, key)
        return value[key] if value.is_a?(Hash)

        value[key.to_i] if value.is_a?(Array) && key.match?(/\A\d+\z/)
      end
    end
  end
end
