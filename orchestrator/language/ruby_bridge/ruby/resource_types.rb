# Loads a module's resource type just far enough to learn its attributes and title patterns.

module Orch
  # Accepts the words of a type's definition that matter only when resources are applied.
  module Indifferent
    def method_missing(name, *)
      super if name.to_s.start_with?('to_')
    end
  end

  # Makes up the helpers that types mix in or inherit from.
  module Inventive
    def const_missing(name)
      return super unless ResourceTypes.loading

      const_set(name, is_a?(Class) || equal?(Puppet) ? Class.new(Puppet::Property) : Module.new.extend(Inventive))
    end
  end

  module ResourceTypes
    @defined = {}
    @doubted = Set.new

    class << self
      attr_reader :defined, :loading

      # The type that is being loaded has used something that orch only imitates.
      def doubt
        @doubted << @loading if @loading
      end

      def describe(name, path)
        type = fetch(name, path)
        attributes = type.declared.keys + [:name]
        attributes << :provider if type.has_providers || Libraries.folder?("puppet/provider/#{name}")
        attributes << :ensure if %i[exists? create destroy].all? { |method| type.method_defined?(method) }
        attributes = [] if @doubted.include?(name)
        namevars = type.key_attributes
        [attributes.map(&:to_s), namevars.empty? ? ['name'] : namevars.map(&:to_s), type.isomorphic?, !type.title_patterns.nil?]
      end

      def parse_title(name, path, title)
        fetch(name, path).title_patterns.each do |pattern, fields|
          match = pattern.match(title) or next
          return fields.zip(match.captures).to_h { |(field, convert), text| [field.to_s, convert ? convert.call(text) : text] }
        end
        raise Puppet::Error, "No set of title patterns matched the title \"#{title}\""
      end

      # Another type, which may lend its attributes. Of Puppet's own there is only an empty shell.
      def other(name)
        doubt if @doubted.include?(name)
        return @defined[name] if @defined.key?(name)

        path = Libraries.in_module("puppet/type/#{name}")
        return fetch(name, path).tap { doubt if @doubted.include?(name) } if path && name != @loading

        doubt
        Class.new(Puppet::Type)
      end

      private

      def fetch(name, path)
        @defined.fetch(name) do
          outer = @loading
          @loading = name
          Kernel.load(path)
          @defined.fetch(name)
        ensure
          @loading = outer
        end
      end
    end
  end
end

module Puppet
  Util.extend(Orch::Inventive)
  singleton_class.prepend(Orch::Inventive)

  class Parameter
    extend Orch::Indifferent
    extend Orch::Inventive

    def self.isnamevar
      @namevar = true
    end

    def self.isnamevar?
      @namevar
    end
  end

  class Property < Parameter; end

  class Type
    extend Orch::Inventive

    WORDS_FOR_APPLYING = /\A(auto\w+|apply_to\w*|desc|doc=?|feature|validate|self_refresh=|def_delegators?)\z/.freeze

    class << self
      attr_reader :has_providers

      def method_missing(name, *)
        return super if name.to_s.start_with?('to_')

        Orch::ResourceTypes.doubt unless WORDS_FOR_APPLYING.match?(name)
        nil
      end

      # Puppet ignores the option `parent`, and none of the others bears on attributes.
      def newtype(name, _options = {}, &definition)
        type = Class.new(Type)
        type.define_singleton_method(:name) { name.to_sym }
        known = Orch::ResourceTypes.defined
        known[name.to_s] = type
        type.class_eval(&definition) if definition
        type
      rescue Exception
        known.delete(name.to_s)
        raise
      end

      def type(name)
        Orch::ResourceTypes.other(name.to_s)
      end

      def provide(*)
        @has_providers = true
        Class.new(Parameter)
      end
      alias providify provide

      def declared
        @declared ||= {}
      end

      def newparam(name, options = {}, &definition)
        attribute = declared[name.to_sym] = Class.new(options[:parent] || Property)
        attribute.isnamevar if options[:namevar] || name.to_sym == :name
        attribute.class_eval(&definition) if definition
        attribute
      end
      alias newcheck newparam

      def newproperty(name, options = {}, &definition)
        newparam(name, options, &definition).tap { |property| property.instance_variable_set(:@namevar, false) }
      end

      def ensurable(&definition)
        newproperty(:ensure, &definition)
      end

      def key_attributes
        declared.select { |_, attribute| attribute.isnamevar? }.keys
      end

      def title_patterns; end

      def isomorphic?
        @isomorphic != false
      end
    end
  end

  module ResourceApi
    def self.register_type(definition)
      Type.newtype(definition[:name]) do
        definition[:attributes].each do |name, attribute|
          is_namevar = (attribute[:behaviour] || attribute[:behavior]) == :namevar
          is_namevar ? newparam(name, namevar: true) : newproperty(name)
        end
        patterns = definition[:title_patterns]&.map do |each|
          [each[:pattern], each[:pattern].names.map { |name| [name.to_sym] }]
        end
        define_singleton_method(:title_patterns) { patterns }
      end
    end
  end
end
