module Orch
  # The run's catalog as Puppet's types expect to find it.
  #
  # Making a package or a service into a Puppet object loads all its providers, which takes long. So
  # a resource that the helper does not apply becomes one only when some type looks for it.
  class Catalog < Puppet::Resource::Catalog
    # For a copy that is only there to be looked at: what a type sets in it would never be applied.
    module OnlyLookedAt
      def []=(name, value)
        return super if name.to_sym == :provider || Puppet::Type.metaparam?(name)

        raise Puppet::Error, "it sets '#{name}' of #{ref}, which orch applies without Ruby"
      end
    end

    # Called whenever a type is about to go through all the resources.
    attr_writer :before_listing

    # Each container is a type, a title, and the steps at which it starts and ends.
    def initialize(entries, containers)
      super(Puppet[:certname], Puppet.lookup(:current_environment))
      self.host_config = true # Without it, Puppet ignores noop.
      files = entries.select { |entry| entry['writes'] }.map { |entry| file_of(entry) }
      # One that runs in Ruby generates its file itself.
      @unmade = (entries + files).reject { |entry| entry['in_ruby'] }.group_by { |entry| entry['type'] }
      entries = files + entries
      @containers = containers.to_h { |type, title, *steps| [container_key(type, title), steps] }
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
      @named[[type, name]] || named_on_windows(type, name) || (@entries[resource(type, name)] unless @unmade.key?(type))
    end

    def step_named(type, name, at_its_end:)
      steps = @containers[container_key(type, name)]
      steps ? steps[at_its_end ? 1 : 0] : entry_named(type, name)&.fetch('step')
    end

    # Whether anything but `parent` stands for a resource that `parent` has generated.
    def manages?(other, parent)
      entry = @named[[other.type.to_s, other.title.to_s]]
      (entry && entry['step'] != @entries.dig(parent, 'step')) || !resource(other.ref).nil?
    end

    def resource(type, title = nil)
      make_all(type.to_s[/\A[^\[]*/].downcase)
      super
    end

    %i[resources vertices].each do |name|
      define_method(name) do
        @before_listing&.call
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

    def container_key(type, title)
      type = type.to_s.downcase
      [type, type == 'class' ? title.to_s.downcase.delete_prefix('::') : title.to_s]
    end

    # There a built-in resource is also known by its name in lower case, and a path by forward slashes.
    def named_on_windows(type, name)
      return unless Facts.given['kernel'] == 'windows'

      entry = @named[[type, (type == 'file' ? name.tr('\\', '/').chomp('/') : name).downcase]]
      entry unless entry && entry['in_ruby']
    end

    def file_of(entry)
      entry.merge('type' => 'file', 'title' => entry['writes'], 'names' => [], 'parameters' => {})
    end

    def make_all(type)
      (@unmade.delete(type) || []).each do |entry|
        make(entry).extend(OnlyLookedAt)
      rescue StandardError, ScriptError
        make_by_name(entry)&.extend(OnlyLookedAt)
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
