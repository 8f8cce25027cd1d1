module Orch
  # Prefetching, and forgetting what was prefetched.
  #
  # A provider keeps its own picture right through its own changes, as Puppet expects. Any other
  # change may outdate it, and a provider that then wrote its whole file would undo that change.
  class Freshness
    DSC_DECLARED = :@cached_canonicalized_resource

    def initialize(catalog)
      @catalog = catalog
      @prefetched = {} # provider classes, each with the error that its prefetch raised, or nil
      @memories = {} # provider classes, each with the class variables that it had before it was used
      @types = []
      @used = []
      @generated = {}.compare_by_identity
    end

    def generated(resources)
      resources.each { |resource| @generated[resource] = true }
      types = resources.map(&:class)
      @prefetched.delete_if { |provider, _| types.include?(provider.resource_type) }
    end

    def done_with(resources)
      resources.each { |resource| @generated.delete(resource) }
    end

    # Call before a type's providers first look at the host.
    def watch(type)
      @types |= [type]
      type.provider_hash.each_value { |provider| @memories[provider] ||= provider.instance_variables }
    end

    def prefetch(resource)
      watch(resource.class)
      provider = resource.provider.class
      @used |= [provider]
      return unless provider.respond_to?(:prefetch)

      @prefetched[provider] = attempt(resource.class, provider) unless @prefetched.key?(provider)
      raise @prefetched[provider] if @prefetched[provider]
    end

    def forget(except: nil)
      (@types - [except]).each { |type| forget_type(type) }
      @types &= [except]
      # One type may have listed another's instances, so this goes for all that are loaded.
      Puppet::Type.eachtype { |type| forget_resource_api(type) unless type == except }
    end

    private

    def attempt(type, provider)
      members = (@catalog.made + @generated.keys).select { |each| each.instance_of?(type) }
      members.each { |each| each.provider = provider.name if each.provider.nil? && type.defaultprovider == provider }
      provider.prefetch(members.select { |each| each.provider.instance_of?(provider) }.to_h { |each| [each.name, each] })
      nil
    rescue StandardError, LoadError => e
      e
    end

    def forget_type(type)
      type.provider_hash.each_value { |provider| forget_provider(provider) }
      @catalog.made.each do |resource|
        next unless resource.instance_of?(type)

        resource.instance_variable_set(:@rsapi_current_state, nil)
        resource.provider = resource.provider.class.name if resource.provider && resource.provider.class.respond_to?(:prefetch)
      end
    end

    def forget_resource_api(type)
      type.rsapi_provider_get_cache.clear if type.respond_to?(:rsapi_provider_get_cache)
      # Its provider is one object, which may keep what it has read.
      type.instance_variable_get(:@my_provider)&.keep_if { |_, provider| forget_dsc_results(provider) }
    end

    # A DSC provider learns the credentials for reading only as resources are made, so it must live on.
    def forget_dsc_results(provider)
      return false unless provider.instance_variable_defined?(DSC_DECLARED)

      caches = provider.instance_variables.grep(/cache/) - [DSC_DECLARED]
      caches.map { |name| provider.instance_variable_get(name) }.each { |cache| cache.clear if cache.respond_to?(:clear) }
    end

    def forget_provider(provider)
      @prefetched.delete(provider)
      remembered = provider.instance_variables - @memories.fetch(provider, provider.instance_variables)
      provider.post_resource_eval if provider.respond_to?(:post_resource_eval) && @used.delete(provider)
      # Its records and files are there from the start, and a new instance would look itself up in them.
      provider.clear if defined?(Puppet::Provider::ParsedFile) && provider < Puppet::Provider::ParsedFile
      remembered.each { |name| provider.remove_instance_variable(name) }
    rescue StandardError => e
      Puppet.warning("post_resource_eval of #{provider} failed: #{e.message}")
    end
  end
end
