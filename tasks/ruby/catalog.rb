module Orch
  # The run's catalog as Puppet's types expect to find it.
  #
  # Making a package or a service into a Puppet object loads all its providers, which takes long. So
  # a resource that the helper does not apply becomes one only when some type looks for it.
  class Catalog < Puppet::Resource::Catalog
    def initialize(entries)
      super(Puppet[:certname], Puppet.lookup(:current_environment))
      self.host_config = true # Without it, Puppet ignores noop.
      @unmade = entries.reject { |entry| entry['applied'] }.group_by { |entry| entry['type'] }
      @named = {}
      entries.each { |entry| @named[[entry['type'], entry['title']]] = entry }
      entries.each { |entry| entry['names'].each { |name| @named[[entry['type'], name]] ||= entry } }
      @entries = {}.compare_by_identity
    end

    # Without `deferred` its Deferred attributes are left out, since their turn has not come.
    def make(entry, deferred: false)
      type = Puppet::Type.type(entry['type'])
      raise Puppet::Error, "neither this Puppet nor a module has the type '#{entry['type']}'" unless type

      add(entry, instance(type, entry, entry['parameters'].select { |_, value| deferred || !Deferred.within?(value) }))
    end

    # One that stands in for a resource which cannot be made as it is written.
    def make_by_name(entry)
      type = Puppet::Type.type(entry['type'])
      names = type && entry['parameters'].select { |name, value| (name == 'name' || type.key_attributes.include?(name.to_sym)) && !Deferred.within?(value) }
      add(entry, instance(type, entry, names)) if type
    rescue StandardError, ScriptError
      nil
    end

    def entry_named(type, name)
      return @entries[name] if name.is_a?(Puppet::Type)

      type = type.to_s.downcase
      name = name.to_s
      name = name.sub(%r{(?<=.)/+\z}, '') if type == 'file'
      @named[[type, name]] || (@entries[resource(type, name)] unless @unmade.key?(type))
    end

    def manages?(other)
      type = other.type.to_s
      !(resource(other.ref) || @named[[type, other.title.to_s]]).nil?
    end

    def resource(type, title = nil)
      make_all(type.to_s[/\A[^\[]*/].downcase)
      super
    end

    %i[resources vertices].each do |name|
      define_method(name) do
        @unmade.keys.each { |type| make_all(type) }
        super()
      end
    end

    def resource_refs
      super | @named.keys.map { |type, name| "#{type.capitalize}[#{name}]" }
    end

    def made
      @entries.keys
    end

    def discard(resource)
      remove_resource(resource)
      @entries.delete(resource)
    end

    private

    def make_all(type)
      (@unmade.delete(type) || []).each do |entry|
        make(entry)
      rescue StandardError, ScriptError
        make_by_name(entry)
      end
    end

    def instance(type, entry, parameters)
      values = parameters.to_h { |name, value| [name.to_sym, Deferred.value_of(value)] }
      # A whole value that is Sensitive reaches a type unwrapped, with its name in a list.
      wrapped = values.select { |_, value| value.is_a?(Deferred::Sensitive) }
      values.merge!(wrapped.transform_values(&:unwrap))
      source = Puppet::Resource.new(type, entry['title'], parameters: values, kind: 'compilable_type')
      source.sensitive_parameters = (entry['sensitive'].map(&:to_sym) & values.keys) | wrapped.keys
      source.tag(*entry['tags'].grep(Puppet::Util::Tagging::ValidTagRegex))
      source.catalog = self
      type.new(source)
    end

    def add(entry, resource)
      add_resource(resource)
      @entries[resource] = entry
      resource
    end
  end
end
